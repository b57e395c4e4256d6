(declare parse-sum)
(defn parse-atom [[token & more]]
  (if (= token "(")
    (let [[value more] (parse-sum more)] [value (rest more)])
    [(Long/parseLong token) more]))
(defn chain [operand operators]
  (fn [tokens]
    (loop [[value tokens] (operand tokens)]
      (if-let [op (operators (first tokens))]
        (let [[right more] (operand (rest tokens))] (recur [(op value right) more]))
        [value tokens]))))
(def parse-sum (chain (chain parse-atom {"*" * "/" quot}) {"+" + "-" -}))
(doseq [text ["1 + 2 * 3" "(1 + 2) * 3" "100 / 7 - (4 - 10)"]]
  (println text "=" (first (parse-sum (re-seq #"\d+|\S" text)))))
