// Writes through templates, a lambda and the standard library.
#include <fstream>
#include <functional>

namespace store {

template <typename Item> class Journal {
  public:
    __attribute__((noinline)) void append(const Item &item)
    {
        file << item << std::endl;
        count++;
    }

  private:
    std::ofstream file{"/dev/null"};
    int count = 0;
};

} // namespace store

int main()
{
    store::Journal<int> journal;
    std::function<void(int)> add = [&](int number) { journal.append(number); };
    for (int number = 100; number < 110; number++)
        add(number);
}
