(defn run [code]
  (loop [pc 0 stack ()]
    (let [[op arg] (get code pc)
          [a b & below] stack]
      (case op
        nil stack
        :push (recur (inc pc) (conj stack arg))
        :dup (recur (inc pc) (conj stack a))
        :sub (recur (inc pc) (conj below (- b a)))
        :print (do (print a "") (recur (inc pc) stack))
        :jump-if (recur (if (zero? a) (inc pc) arg) (rest stack))))))
(prn (run [[:push 4] [:print] [:push 1] [:sub] [:dup] [:jump-if 1]]))
