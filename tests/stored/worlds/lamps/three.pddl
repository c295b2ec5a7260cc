(define (problem three) (:domain lamps) (:objects a b c) (:init (plugged a)) (:goal (and (lit a) (lit b) (lit c))))
