(defn root [parents x] (if-some [parent (parents x)] (recur parents parent) x))
(defn join [parents [a b]]
  (let [a (root parents a) b (root parents b)]
    (cond-> parents (not= a b) (assoc a b))))
(let [parents (reduce join {} [[0 1] [2 3] [1 4] [5 6] [6 2] [4 0]])]
  (prn (sort-by first (vals (group-by (partial root parents) (range 8))))))
