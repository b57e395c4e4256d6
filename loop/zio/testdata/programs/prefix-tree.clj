(def tree (reduce #(assoc-in %1 (conj (vec %2) :word) %2) {} ["hal" "halt" "halter" "hay" "oat"]))
(defn completions [prefix]
  (->> (get-in tree prefix) (tree-seq map? vals) (filter string?) sort))
(prn (map completions ["hal" "o" "x"]))
