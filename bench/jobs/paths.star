def distances(graph, start):
    known = {start: 0}
    frontier = [start]
    for depth in range(1, len(graph)):
        reached = {to: depth for at in frontier for to in graph[at] if to not in known}
        if not reached:
            break
        known.update(reached)
        frontier = reached.keys()
    return known

def main():
    size = 3000
    graph = {"n%d" % i: ["n%d" % ((i * k + 1) % size) for k in (2, 3, 7)] for i in range(size)}
    print([max(distances(graph, "n%d" % i).values()) for i in range(90)][::9])

main()
