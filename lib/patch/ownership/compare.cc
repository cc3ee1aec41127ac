// SPDX-License-Identifier: Apache-2.0
#include "patch/ownership/compare.h"

#include <algorithm>
#include <vector>

#include "keelson/runtime/excerpt.h"
#include "patch/ownership/shape.h"

namespace keelson::ownership {
namespace {

class Comparer {
 public:
  FieldSet Run(const Shape& shape, const Value& before, const Value& after, Place ignored) {
    CompareMembers(shape, before.as_map(), after.as_map(), ignored);
    return out_.Finish();
  }

 private:
  using Items = std::span<const ListItem>;

  // One side may be null, for absent.
  void Visit(const Shape& shape, Step step, const Value* before, const Value* after,
             Place ignored) {
    if ((ignored.marks() & kSubtree) != 0) return;
    const Value& old = before != nullptr ? *before : absent_;
    const Value& now = after != nullptr ? *after : absent_;
    const std::size_t opened = out_.Open();
    bool changed = false;
    if (shape.by_member() && !(old.as_map().empty() && now.as_map().empty())) {
      CompareMembers(shape, old.as_map(), now.as_map(), ignored);
      changed = old.type() != now.type() && !old.is_null() && !now.is_null();
    } else if (shape.by_item() && !(old.as_array().empty() && now.as_array().empty())) {
      CompareItems(shape, IndexItems(shape, old.as_array()), IndexItems(shape, now.as_array()));
    } else {
      changed = before != nullptr && after != nullptr && old != now;
    }
    Marks marks = changed || before == nullptr ? kMember : 0;
    if (after == nullptr) marks = kRemoved;
    out_.Close(opened, step, ignored.marks() != 0 ? 0 : marks);
  }

  void CompareMembers(const Shape& shape, const Value::Map& before, const Value::Map& after,
                      Place ignored) {
    auto old = before.begin();
    auto now = after.begin();
    while (old != before.end() || now != after.end()) {
      int order = old == before.end() ? 1 : -1;
      if (old != before.end() && now != after.end()) order = old->first.compare(now->first);
      const Step step{'f', order <= 0 ? old->first : now->first};
      const Value* left = order <= 0 ? &(old++)->second : nullptr;
      const Value* right = order >= 0 ? &(now++)->second : nullptr;
      Visit(shape.Member(step.text), step, left, right, ignored.Find(step));
    }
  }

  static Items TakeItems(Items& items, std::string_view text) {
    std::size_t count = 0;
    while (count < items.size() && items[count].text == text) ++count;
    const Items taken = items.first(count);
    items = items.subspan(count);
    return taken;
  }

  void CompareItems(const Shape& shape, Items before, Items after) {
    const Shape item = shape.Item();
    while (!before.empty() || !after.empty()) {
      const bool old_first = after.empty() || (!before.empty() && before[0].text < after[0].text);
      const Step step{shape.item_type(), (old_first ? before : after)[0].text};
      const Items old = TakeItems(before, step.text);
      const Items now = TakeItems(after, step.text);
      if (old.size() <= 1 && now.size() <= 1) {
        Visit(item, step, old.empty() ? nullptr : old[0].value,
              now.empty() ? nullptr : now[0].value, {});
      } else {
        CompareRepeated(item, step, old, now);
      }
    }
  }

  // Items that share a key are owned together, as one value.
  void CompareRepeated(const Shape& item, Step step, Items old, Items now) {
    const auto same = [](const ListItem& a, const ListItem& b) { return *a.value == *b.value; };
    if (std::ranges::equal(old, now, same)) return;
    const std::size_t opened = out_.Open();
    if (item.by_member()) {
      CompareMembers(item, (old.size() == 1 ? *old[0].value : absent_).as_map(),
                     (now.size() == 1 ? *now[0].value : absent_).as_map(), {});
    }
    out_.Close(opened, step, now.empty() ? kRemoved : kMember);
  }

  const Value absent_;
  FieldSet::Builder out_;
};

}  // namespace

FieldSet IgnoredFields(std::span<const std::string> more) {
  static const FieldSet* const kSystemFields = [] {
    FieldSet::Builder out;
    for (const char* name : {"creationTimestamp", "generation", "managedFields", "name",
                             "namespace", "resourceVersion", "selfLink", "uid"}) {
      out.Add({'f', name}, kSubtree);
    }
    out.Close(0, {'f', "metadata"}, kMember);
    for (const char* name : {"apiVersion", "kind"}) out.Add({'f', name}, kSubtree);
    return new FieldSet(out.Finish());
  }();
  FieldSet all = *kSystemFields;
  for (const std::string& path : more) all = Union(all, FieldSet::OfPath(path, kSubtree));
  return all;
}

FieldSet Compare(const Kind& kind, const Value& before, const Value& after,
                 const FieldSet& ignored) {
  return Comparer().Run(Shape(kind), before, after, ignored.root());
}

FieldSet Compare(const Kind& kind, const Object* before, const Object& after,
                 const FieldSet& ignored) {
  const auto [old, now] = ContentsToCompare(before, after);
  return Compare(kind, old, now, ignored);
}

}  // namespace keelson::ownership
