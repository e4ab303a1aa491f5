// Thrust's pairs, tuples and functors, where there is no Thrust.
// clang-format off
#if defined TSM_TARGET_CPU || !__has_include(<thrust/tuple.h>)
namespace thrust {
using std::pair, std::make_pair, std::tuple, std::make_tuple, std::tie, std::get;
using std::tuple_element, std::tuple_size, std::swap, std::min, std::max;
using std::plus, std::minus, std::multiplies, std::less, std::greater, std::equal_to;
} // namespace thrust
#endif
// clang-format on
