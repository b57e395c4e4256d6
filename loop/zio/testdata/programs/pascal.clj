(doseq [row (take 7 (iterate #(mapv + (cons 0 %) (conj % 0)) [1]))]
  (println (apply str (map #(format "%3d" %) row))))
