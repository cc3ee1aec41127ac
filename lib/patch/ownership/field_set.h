// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace keelson::ownership {

// One step of a path, as FieldsV1 spells it on either side of the colon.
struct Step {
  // 'f': a field's name. 'k': a list item's keys, 'v': its value, 'i': its index, each as JSON.
  char type = 'f';
  std::string_view text;

  bool operator==(const Step&) const = default;
};

// The order in which Kubernetes writes steps.
bool operator<(Step a, Step b);

// What a set says of a path.
using Marks = std::uint8_t;
inline constexpr Marks kMember = 1;   // Owned; or, in a comparison, added or changed.
inline constexpr Marks kRemoved = 2;  // In a comparison.
inline constexpr Marks kSubtree = 4;  // Of ignored fields: all that is beneath too.
inline constexpr Marks kAnyMark = kMember | kRemoved | kSubtree;

// An immutable tree of marked paths, in two allocations. Every leaf has a mark.
class FieldSet {
 private:
  struct Node {
    std::uint32_t text = 0;
    std::uint32_t text_size = 0;
    std::uint32_t first_child = 0;
    std::uint32_t children = 0;
    char type = 'f';
    Marks marks = 0;
  };

 public:
  class Builder;

  // A node, valid until its set is moved; or nowhere, which has no marks and no children.
  class Place {
   public:
    Place() = default;

    explicit operator bool() const { return node_ != nullptr; }
    Marks marks() const { return node_ != nullptr ? node_->marks : 0; }
    Step step() const { return set_->StepOf(*node_); }
    // The children, in order.
    std::size_t size() const { return node_ != nullptr ? node_->children : 0; }
    Place operator[](std::size_t i) const { return {set_, &set_->nodes_[node_->first_child + i]}; }
    Place Find(Step wanted) const;
    // Below the set's node_count().
    std::size_t id() const { return static_cast<std::size_t>(node_ - set_->nodes_.data()); }

   private:
    friend FieldSet;
    Place(const FieldSet* set, const Node* node) : set_(set), node_(node) {}

    const FieldSet* set_ = nullptr;
    const Node* node_ = nullptr;
  };

  // The set of one path of field names, such as "spec.replicas".
  static FieldSet OfPath(std::string_view dotted, Marks marks = kMember);

  bool empty() const { return nodes_.empty(); }
  std::size_t node_count() const { return nodes_.size(); }
  Place root() const { return empty() ? Place() : Place(this, &nodes_.back()); }

 private:
  Step StepOf(const Node& node) const {
    return {node.type, {text_.data() + node.text, node.text_size}};
  }

  // Siblings are adjacent and sorted, and come before their parent.
  std::vector<Node> nodes_;
  std::string text_;
};

using Place = FieldSet::Place;

// Builds a set from the leaves up: Open, add the children in any order, Close.
class FieldSet::Builder {
 public:
  std::size_t Open() const { return pending_.size(); }
  // Adds nothing for a node with neither marks nor children. Of equal siblings, one stays.
  void Close(std::size_t opened, Step step, Marks marks);
  void Add(Step step, Marks marks) { Close(Open(), step, marks); }
  void Copy(Place place);
  // Closes the root.
  FieldSet Finish();

 private:
  FieldSet set_;
  std::vector<Node> pending_;
};

// The members of `set` that have, or do not have, one of `marks` in `other`. The time is in
// proportion to `set`, however large `other` is.
FieldSet Intersection(const FieldSet& set, const FieldSet& other, Marks marks = kMember);
FieldSet Difference(const FieldSet& set, const FieldSet& other, Marks marks = kMember);
FieldSet Union(std::span<const FieldSet* const> sets);
FieldSet Union(const FieldSet& a, const FieldSet& b);
// The paths that have one of `marks`, as members.
FieldSet Marked(const FieldSet& set, Marks marks);

}  // namespace keelson::ownership
