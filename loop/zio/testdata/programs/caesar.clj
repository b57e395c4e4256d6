(defn shift [by c]
  (if (Character/isLetter c)
    (let [base (int (if (Character/isUpperCase c) \A \a))]
      (char (+ base (mod (+ by (- (int c) base)) 26))))
    c))
(defn encode [by text] (apply str (map #(shift by %) text)))
(println (encode 5 "Hold your horses, Zed!"))
(println (encode -5 (encode 5 "Round trip.")))
