(define (problem cafe-1) (:domain cafe)
  (:objects
    ada - guest
    tea - drink
    counter1 table1 - place)
  (:init
    (at counter1) (hand-free)
    (makes counter1 tea)
    (sits ada table1))
  (:goal (and
    (has ada tea))))
