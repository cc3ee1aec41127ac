// SPDX-License-Identifier: Apache-2.0
#include "patch/ownership/field_set.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "base/json_stream.h"

namespace keelson::ownership {
namespace {

// Removes the first token of compact JSON. A string keeps only its opening quote.
std::string_view TakeJsonToken(std::string_view& json) {
  std::size_t size = 1;
  std::size_t closing = 0;
  if (json.front() == '"') {
    while (size < json.size() && json[size] != '"') size += json[size] == '\\' ? 2 : 1;
    closing = 1;
  } else if (std::string_view("{}[],:").find(json.front()) == std::string_view::npos) {
    size = json.find_first_of("}],");
  }
  const std::string_view token = json.substr(0, size);
  json.remove_prefix(std::min(token.size() + closing, json.size()));
  return token;
}

// What ends sooner comes first, then numbers by their value, then the rest by their text.
std::tuple<int, double, std::string_view> RankOfToken(std::string_view token) {
  const char first = token.front();
  if (first == '}' || first == ']') return {0, 0, token};
  if (first == '-' || (first >= '0' && first <= '9')) return {1, ParseJsonDouble(token), token};
  return {2, 0, token};
}

int RankOfStep(char type) { return type == 'i' ? 'z' : type; }

void Filter(Place place, Place other, Marks marks, bool keep_marked, FieldSet::Builder& out) {
  for (std::size_t i = 0; i < place.size(); ++i) {
    const Place child = place[i];
    const Place match = other.Find(child.step());
    if (!match) {
      if (!keep_marked) out.Copy(child);
      continue;
    }
    const std::size_t opened = out.Open();
    Filter(child, match, marks, keep_marked, out);
    out.Close(opened, child.step(),
              ((match.marks() & marks) != 0) == keep_marked ? child.marks() : 0);
  }
}

void UniteChildren(std::span<const Place> parents, FieldSet::Builder& out) {
  std::vector<Place> children;
  for (const Place parent : parents) {
    for (std::size_t i = 0; i < parent.size(); ++i) children.push_back(parent[i]);
  }
  std::sort(children.begin(), children.end(), [](Place a, Place b) { return a.step() < b.step(); });
  for (std::size_t first = 0, end = 0; first < children.size(); first = end) {
    const Step step = children[first].step();
    Marks marks = 0;
    for (; end < children.size() && children[end].step() == step; ++end) {
      marks |= children[end].marks();
    }
    if (end - first == 1) {
      out.Copy(children[first]);
      continue;
    }
    const std::size_t opened = out.Open();
    UniteChildren(std::span(children).subspan(first, end - first), out);
    out.Close(opened, step, marks);
  }
}

void SelectMarked(Place place, Marks marks, FieldSet::Builder& out) {
  for (std::size_t i = 0; i < place.size(); ++i) {
    const std::size_t opened = out.Open();
    SelectMarked(place[i], marks, out);
    out.Close(opened, place[i].step(), (place[i].marks() & marks) != 0 ? kMember : 0);
  }
}

}  // namespace

bool operator<(Step a, Step b) {
  if (a.type != b.type) return RankOfStep(a.type) < RankOfStep(b.type);
  if (a.type == 'f') return a.text < b.text;
  while (!a.text.empty() && !b.text.empty()) {
    const std::string_view left = TakeJsonToken(a.text);
    const std::string_view right = TakeJsonToken(b.text);
    if (left != right) return RankOfToken(left) < RankOfToken(right);
  }
  return !b.text.empty();
}

Place Place::Find(Step wanted) const {
  if (size() == 0) return {};
  const Node* first = &set_->nodes_[node_->first_child];
  const Node* end = first + size();
  const Node* found = std::partition_point(
      first, end, [&](const Node& node) { return set_->StepOf(node) < wanted; });
  return found != end && set_->StepOf(*found) == wanted ? Place(set_, found) : Place();
}

FieldSet FieldSet::OfPath(std::string_view dotted, Marks marks) {
  Builder out;
  while (!dotted.empty()) {
    const std::size_t dot = dotted.rfind('.');
    const bool is_first = dot == std::string_view::npos;
    out.Close(0, {'f', is_first ? dotted : dotted.substr(dot + 1)}, std::exchange(marks, 0));
    dotted = dotted.substr(0, is_first ? 0 : dot);
  }
  return out.Finish();
}

void FieldSet::Builder::Close(std::size_t opened, Step step, Marks marks) {
  if (marks == 0 && opened == pending_.size()) return;
  if (pending_.capacity() == 0) {
    constexpr std::size_t kUsualNodes = 16;
    pending_.reserve(kUsualNodes);
    set_.nodes_.reserve(kUsualNodes);
    set_.text_.reserve(kUsualNodes * kUsualNodes);
  }
  const auto first = pending_.begin() + static_cast<std::ptrdiff_t>(opened);
  auto end = pending_.end();
  const auto less = [&](const Node& a, const Node& b) { return set_.StepOf(a) < set_.StepOf(b); };
  const auto misplaced = [&](const Node& a, const Node& b) { return !less(a, b); };
  if (std::adjacent_find(first, end, misplaced) != end) {
    std::sort(first, end, less);
    end = std::unique(first, end, misplaced);
  }
  const Node node{.text = static_cast<std::uint32_t>(set_.text_.size()),
                  .text_size = static_cast<std::uint32_t>(step.text.size()),
                  .first_child = static_cast<std::uint32_t>(set_.nodes_.size()),
                  .children = static_cast<std::uint32_t>(end - first),
                  .type = step.type,
                  .marks = marks};
  set_.text_ += step.text;
  set_.nodes_.insert(set_.nodes_.end(), first, end);
  pending_.resize(opened);
  pending_.push_back(node);
}

void FieldSet::Builder::Copy(Place place) {
  const std::size_t opened = Open();
  for (std::size_t i = 0; i < place.size(); ++i) Copy(place[i]);
  Close(opened, place.step(), place.marks());
}

FieldSet FieldSet::Builder::Finish() {
  Close(0, {}, 0);
  if (!pending_.empty()) set_.nodes_.push_back(pending_.back());
  return std::move(set_);
}

FieldSet Intersection(const FieldSet& set, const FieldSet& other, Marks marks) {
  FieldSet::Builder out;
  Filter(set.root(), other.root(), marks, /*keep_marked=*/true, out);
  return out.Finish();
}

FieldSet Difference(const FieldSet& set, const FieldSet& other, Marks marks) {
  FieldSet::Builder out;
  Filter(set.root(), other.root(), marks, /*keep_marked=*/false, out);
  return out.Finish();
}

FieldSet Union(std::span<const FieldSet* const> sets) {
  std::vector<Place> roots;
  roots.reserve(sets.size());
  for (const FieldSet* set : sets) roots.push_back(set->root());
  FieldSet::Builder out;
  UniteChildren(roots, out);
  return out.Finish();
}

FieldSet Union(const FieldSet& a, const FieldSet& b) { return Union(std::array{&a, &b}); }

FieldSet Marked(const FieldSet& set, Marks marks) {
  FieldSet::Builder out;
  SelectMarked(set.root(), marks, out);
  return out.Finish();
}

}  // namespace keelson::ownership
