def run(n):
    sum = 0
    for i in range(n):
        if i % 3 == 0:
            sum += i * 7 % 11
    return sum

result = run(500000)
