def run(n):
    totals = {}
    for i in range(n):
        k = i * 31 % 1000
        totals[k] = totals.get(k, 0) + i
    return len(totals) + totals[7]

result = run(50000)
