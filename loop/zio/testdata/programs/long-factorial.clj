(defn times [digits n]
  (loop [[d & more] digits carry 0 out []]
    (if (or d (pos? carry))
      (let [sum (+ carry (* n (or d 0)))] (recur more (quot sum 10) (conj out (rem sum 10))))
      out)))
(println (apply str (rseq (reduce times [1] (range 1 41)))))
(println (try (apply * (range 1 41)) (catch ArithmeticException _ "too large")))
