(defn balanced? [text]
  (= [] (reduce (fn [open c]
                  (case c
                    (\( \[ \{) (conj open c)
                    (\) \] \}) (if (= (peek open) ({\) \( \] \[ \} \{} c)) (pop open) (reduced nil))
                    open))
                [] text)))
(prn (map balanced? ["a(b[c]{d})" "(]" "((" ""]))
