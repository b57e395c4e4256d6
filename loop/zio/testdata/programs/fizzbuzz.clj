(doseq [n (range 1 21)]
  (println (cond (zero? (mod n 15)) "FizzBuzz"
                 (zero? (mod n 5)) "Buzz"
                 (zero? (mod n 3)) "Fizz"
                 :else n)))
