// Spends its time in a tree container and in copies, for the analyses of CPU samples.
#include <map>
#include <vector>

static volatile long sink;

__attribute__((noinline)) void in_a_tree()
{
    std::map<int, int> tree;
    for (int i = 0; i < 60000; i++)
        tree[i * 7919 % 60013] = i;
    sink = tree.size();
}

__attribute__((noinline)) void in_copies()
{
    const std::vector<std::vector<int>> original(50, std::vector<int>(8));
    std::vector<std::vector<int>> assigned;
    for (int i = 0; i < 4000; i++) {
        std::vector<std::vector<int>> copy(original);
        assigned = copy;
    }
    sink = assigned.size();
}

int main()
{
    in_a_tree();
    in_copies();
}
