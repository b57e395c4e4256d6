(defn moves [n from to spare]
  (when (pos? n)
    (lazy-cat (moves (dec n) from spare to) [[from to]] (moves (dec n) spare to from))))
(println (moves 3 'a 'c 'b))
(println (count (moves 10 1 3 2)))
