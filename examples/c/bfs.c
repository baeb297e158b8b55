// Breadth-first search with a queue. The neighbours of node n are target[first[n]] up to
// target[first[n + 1] - 1]. Returns how many nodes can be reached from node 0.
#define NODES 256
#define EDGES 4096

int bfs(const int first[NODES + 1], const int target[EDGES], int level[NODES]) {
  int queue[NODES];
  int head = 0;
  int tail = 0;
  for (int n = 0; n < NODES; n++) level[n] = -1;
  level[0] = 0;
  queue[tail++] = 0;
  while (head < tail) {
    const int node = queue[head++];
    for (int e = first[node]; e < first[node + 1]; e++) {
      const int next = target[e];
      if (level[next] < 0) {
        level[next] = level[node] + 1;
        queue[tail++] = next;
      }
    }
  }
  return tail;
}
