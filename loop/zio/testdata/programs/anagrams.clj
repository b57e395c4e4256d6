(->> ["stable" "bleats" "mare" "ream" "tables" "foal" "loaf" "colt"]
     (group-by sort)
     vals
     (filter next)
     (map sort)
     (sort-by first)
     (run! prn))
