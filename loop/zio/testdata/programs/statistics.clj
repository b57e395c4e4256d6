(let [xs [2.5 3.0 9.25 4.0 7.5 3.0]
      mean (/ (apply + xs) (count xs))
      variance (/ (transduce (map #(Math/pow (- % mean) 2)) + xs) (count xs))
      [low high] (drop 2 (sort xs))]
  (println (format "mean %.3f, deviation %.4f, median %s" mean (Math/sqrt variance) (/ (+ low high) 2)))
  (println "mode" (key (apply max-key val (frequencies xs)))))
