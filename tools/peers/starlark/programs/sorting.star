def run(n):
    xs = [i * 7919 % 10007 for i in range(n)]
    return sorted(xs)[1000] + sorted(xs, key = lambda x: x % 100)[1000]

result = run(20000)
