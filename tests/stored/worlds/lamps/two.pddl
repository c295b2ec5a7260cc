(define (problem two) (:domain lamps) (:objects a b) (:init) (:goal (and (lit a) (lit b))))
