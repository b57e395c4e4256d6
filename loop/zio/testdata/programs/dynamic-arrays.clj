(defn common-length [a b]
  (let [m (count a) n (count b) table (make-array Long/TYPE (inc m) (inc n))]
    (doseq [i (range m) j (range n)]
      (aset table (inc i) (inc j)
            (long (if (= (nth a i) (nth b j)) (inc (aget table i j)) (max (aget table i (inc j)) (aget table (inc i) j))))))
    (aget table m n)))
(defn ways [coins total]
  (let [counts (long-array (inc total))]
    (aset counts 0 1)
    (doseq [coin coins i (range coin (inc total))] (aset counts i (+ (aget counts i) (aget counts (- i coin)))))
    (aget counts total)))
(println (common-length "ABCBDAB" "BDCABA") (ways [1 2 5] 100))
