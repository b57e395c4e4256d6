(defn derive-by [x form]
  (cond (= form x) 1
        (not (seq? form)) 0
        :else (let [[op a b] form]
                (condp = op
                  '+ (list '+ (derive-by x a) (derive-by x b))
                  '* (list '+ (list '* a (derive-by x b)) (list '* (derive-by x a) b))))))
(let [slope (derive-by 'x '(+ (* x x) (* 3 x)))]
  (prn slope)
  (prn ((eval (list 'fn '[x] slope)) 10)))
