(def numerals (partition 2 [1000 "M" 900 "CM" 500 "D" 400 "CD" 100 "C" 90 "XC" 50 "L" 40 "XL" 10 "X" 9 "IX" 5 "V" 4 "IV" 1 "I"]))
(defn roman [n]
  (when-let [[value letters] (first (filter #(<= (first %) n) numerals))]
    (str letters (roman (- n value)))))
(run! #(println % (roman %)) [4 49 1994 3888])
