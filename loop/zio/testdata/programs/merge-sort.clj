(defn merge-sorted [[a & as :as left] [b & bs :as right]]
  (lazy-seq (cond (empty? left) right
                  (empty? right) left
                  (<= a b) (cons a (merge-sorted as right))
                  :else (cons b (merge-sorted left bs)))))
(defn merge-sort [xs]
  (if (next xs) (apply merge-sorted (map merge-sort (split-at (quot (count xs) 2) xs))) xs))
(let [xs (take 300 (iterate #(mod (+ 17 (* 31 %)) 1009) 1))]
  (println (= (merge-sort xs) (sort xs)) (take 8 (merge-sort xs))))
