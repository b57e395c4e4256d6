(defn permutations [xs]
  (if (empty? xs)
    [[]]
    (for [x xs, tail (permutations (remove #{x} xs))] (cons x tail))))
(defn subsets [xs] (reduce (fn [found x] (into found (map #(conj % x)) found)) [[]] xs))
(prn (permutations [1 2 3]))
(prn (subsets [:a :b :c]))
