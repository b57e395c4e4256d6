(require '[clojure.string :as str])
(def csv "item,kind,price\nrope,tack,1250\noats,feed,300\nbit,tack,4100\nhay,feed,825")
(let [[header & rows] (map #(str/split % #",") (str/split-lines csv))
      records (map #(update (zipmap (map keyword header) %) :price parse-long) rows)]
  (doseq [[kind items] (sort-by key (group-by :kind records))]
    (printf "%-6s%,8d  %s\n" (str/upper-case kind) (reduce + (map :price items)) (str/join "/" (map :item items)))))
