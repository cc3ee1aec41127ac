// SPDX-License-Identifier: Apache-2.0
#include "crd_types/names.h"

#include <tuple>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/strings.h"

namespace keelson::crd_types {
namespace {

// Each word has a space on both sides.
constexpr std::string_view kReservedWords =
    // C++.
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue contract_assert decltype default delete do double dynamic_cast else enum"
    " explicit export extern false float for friend goto if inline int long mutable namespace new"
    " noexcept not not_eq nullptr operator or or_eq private protected public register"
    " reinterpret_cast requires return short signed sizeof static static_assert static_cast struct"
    " switch template this thread_local throw true try typedef typeid typename typeof union"
    " unsigned using virtual void volatile wchar_t while xor xor_eq"
    // Types that generated code names.
    " int32_t int64_t size_t uint8_t uint32_t uint64_t uintptr_t"
    // Macros of compilers, the C library, POSIX and Qt.
    " alloca assert assert_perror be16toh be32toh be64toh clrbit d_fileno emit errno foreach "
    "forever"
    " h_addr h_errno howmany htobe16 htobe32 htobe64 htole16 htole32 htole64 htonl htons i386"
    " ifa_broadaddr ifa_dstaddr ifc_buf ifc_req ifr_addr ifr_data ifr_flags ifr_map ifr_metric"
    " ifr_mtu ifr_name isclr isset le16toh le32toh le64toh linux major makedev math_errhandling"
    " minor mips ntohl ntohs offsetof powerof2 roundup s6_addr sa_handler sa_sigaction"
    " sched_priority setbit setjmp si_addr si_arch si_band si_fd si_int si_lower si_pid si_ptr"
    " si_status si_uid si_upper si_value sigmask signals sigsetjmp slots sparc st_atime st_ctime"
    " st_mtime strdupa sun timeradd timerclear timercmp timerisset timersub unix va_arg va_copy"
    " va_end va_start BUFSIZ DEBUG DOMAIN EOF FALSE INFINITY MAX MIN NAN NDEBUG NULL TRUE ";

bool IsReserved(std::string_view word) {
  return kReservedWords.find(Cat(" ", word, " ")) != std::string_view::npos;
}

// The runs of ASCII letters and digits.
std::vector<std::string> RunsOf(std::string_view name) {
  std::vector<std::string> runs;
  bool inside = false;
  for (const char c : name) {
    const bool belongs = absl::ascii_isalnum(c);
    if (belongs && !inside) runs.emplace_back();
    if (belongs) runs.back() += c;
    inside = belongs;
  }
  if (runs.empty()) runs.emplace_back("field");
  return runs;
}

// The last capital of "HTTPRoute" does, but not that of "IPs" or "IPv6".
bool StartsWord(std::string_view name, std::size_t at) {
  if (at == 0 || !absl::ascii_isupper(name[at])) return false;
  if (!absl::ascii_isupper(name[at - 1])) return true;
  const auto after = [&](std::size_t by) { return at + by < name.size() ? name[at + by] : ' '; };
  if (!absl::ascii_islower(after(1))) return false;
  return !(after(1) == 's' && !absl::ascii_islower(after(2))) &&
         !(after(1) == 'v' && absl::ascii_isdigit(after(2)));
}

std::string Unreserved(std::string name) {
  if (absl::ascii_isdigit(name.front())) name.insert(0, 1, 'x');
  if (IsReserved(name)) name += '_';
  return name;
}

// Without the "_" of a reserved word.
std::string SnakeCase(std::string_view name) {
  std::string parted;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (StartsWord(name, at)) parted += '_';
    parted += absl::ascii_tolower(static_cast<unsigned char>(name[at]));
  }
  std::string snake = absl::StrJoin(RunsOf(parted), "_");
  return absl::ascii_isdigit(snake.front()) ? Cat("x", snake) : snake;
}

// protoc's kFooBarFieldNumber.
std::string NumberConstant(std::string_view field) {
  std::string constant = "k";
  char previous = '_';
  for (const char c : field) {
    const bool capital = previous == '_' || absl::ascii_isdigit(previous);
    if (c != '_') constant += capital ? absl::ascii_toupper(static_cast<unsigned char>(c)) : c;
    previous = c;
  }
  return constant;
}

// The members that protoc gives a class for the field.
std::vector<std::string> MembersFor(const std::string& field, Accessors accessors) {
  std::vector<std::string> members = {field, Cat("clear_", field), NumberConstant(field)};
  const auto add = [&](std::initializer_list<const char*> prefixes) {
    for (const char* prefix : prefixes) members.push_back(Cat(prefix, field));
  };
  if (accessors == Accessors::kList || accessors == Accessors::kMap) {
    members.push_back(Cat(field, "_size"));
    add({"mutable_"});
    if (accessors == Accessors::kList) add({"add_", "set_"});
    return members;
  }
  add({"has_", "set_"});
  if (accessors == Accessors::kPointer) {
    add({"mutable_", "release_", "set_allocated_", "unsafe_arena_release_",
         "unsafe_arena_set_allocated_"});
  }
  return members;
}

bool TakeField(const std::string& field, Accessors accessors, std::set<std::string>& taken) {
  const std::vector<std::string> members = MembersFor(field, accessors);
  for (const std::string& member : members) {
    if (taken.contains(member) || IsReserved(member)) return false;
  }
  taken.insert(members.begin(), members.end());
  return true;
}

}  // namespace

std::string CamelCase(std::string_view name) {
  std::string camel;
  for (std::string& run : RunsOf(name)) {
    run.front() = absl::ascii_toupper(static_cast<unsigned char>(run.front()));
    camel += run;
  }
  return camel;
}

std::string Identifier(std::string_view name) {
  return Unreserved(absl::StrJoin(RunsOf(name), "_"));
}

std::string DefaultJsonName(std::string_view field) {
  std::string name;
  char previous = ' ';
  for (const char c : field) {
    if (c != '_') name += previous == '_' ? absl::ascii_toupper(static_cast<unsigned char>(c)) : c;
    previous = c;
  }
  return name;
}

bool CanBeJsonName(std::string_view property) {
  return !property.empty() && property.find('\0') == std::string_view::npos &&
         !(property.starts_with('[') && property.ends_with(']'));
}

std::map<std::string, std::string> FieldNames(const std::map<std::string, Accessors>& properties) {
  // So "x" keeps its name before "hasX", and "fooBar" before "foo_bar" and "FooBar".
  std::set<std::tuple<std::size_t, bool, std::string>> by_right;
  for (const auto& [property, accessors] : properties) {
    const std::string snake = SnakeCase(property);
    by_right.emplace(snake.size(), DefaultJsonName(snake) != property, property);
  }
  // What every message has. A field "metadata_" would have the accessor _internal_metadata_.
  std::set<std::string> taken = {"default_instance", "descriptor", "internal_default_instance",
                                 "metadata_",        "swap",       "mutable_unknown_fields",
                                 "unknown_fields"};
  std::map<std::string, std::string> fields;
  for (const auto& [size, unusual, property] : by_right) {
    const std::string snake = SnakeCase(property);
    std::string field = snake;
    for (int attempt = 1; !TakeField(field, properties.at(property), taken); ++attempt) {
      field = attempt == 1 ? Cat(snake, "_") : Cat(snake, "_", attempt);
    }
    fields.emplace(property, field);
  }
  return fields;
}

std::string TakeName(const std::string& name, std::set<std::string>& taken) {
  const std::string start = Unreserved(name);
  std::string free = start;
  for (int number = 2; !taken.insert(free).second; ++number) free = Cat(start, number);
  return free;
}

}  // namespace keelson::crd_types
