#include "shapewright/rule.h"

#include "support/text.h"

namespace sw {
namespace {

std::string infix(const shapewright::Size& a, std::string_view sign, const shapewright::Size& b) {
  return format("({}) {} ({})", a.expression(), sign, b.expression());
}

}  // namespace

}  // namespace sw

namespace shapewright {

Size::Size(int64_t number) : expression_(std::to_string(number)) {}

Size operator+(const Size& a, const Size& b) { return Size(sw::infix(a, "+", b)); }
Size operator-(const Size& a, const Size& b) { return Size(sw::infix(a, "-", b)); }
Size operator*(const Size& a, const Size& b) { return Size(sw::infix(a, "*", b)); }
Size floor_div(const Size& a, const Size& b) { return Size(sw::infix(a, "//", b)); }
Size floor_mod(const Size& a, const Size& b) { return Size(sw::infix(a, "%", b)); }
Size min(const Size& a, const Size& b) { return Size(sw::format("min({}, {})", a.expression(), b.expression())); }
Size max(const Size& a, const Size& b) { return Size(sw::format("max({}, {})", a.expression(), b.expression())); }
Condition equal(const Size& a, const Size& b) { return {sw::infix(a, "==", b)}; }
Condition at_most(const Size& a, const Size& b) { return {sw::infix(a, "<=", b)}; }

}  // namespace shapewright
