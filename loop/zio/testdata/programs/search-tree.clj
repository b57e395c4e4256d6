(defn insert [{:keys [value] :as tree} x]
  (cond (nil? tree) {:value x}
        (< x value) (update tree :left insert x)
        (> x value) (update tree :right insert x)
        :else tree))
(defn in-order [tree] (when tree (concat (in-order (:left tree)) [(:value tree)] (in-order (:right tree)))))
(let [tree (reduce insert nil [5 2 8 1 9 2])]
  (prn tree)
  (prn (in-order tree)))
