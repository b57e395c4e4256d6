(defn distance [a b]
  (peek (reduce (fn [above [i x]]
                  (reduce (fn [row [j y]]
                            (conj row (min (inc (peek row)) (inc (above (inc j))) (+ (above j) (if (= x y) 0 1)))))
                          [(inc i)] (map-indexed vector b)))
                (vec (range (inc (count b)))) (map-indexed vector a))))
(prn (distance "harness" "halter") (distance "" "abc") (distance "same" "same"))
