// SPDX-License-Identifier: Apache-2.0
#include "registry/filter.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"

namespace keelson::registry {
namespace {

absl::StatusOr<Facet> FacetNamed(const std::string& path, const Kind& kind,
                                 const rest::Strategy& strategy) {
  const std::vector<rest::SelectableField>& fields = strategy.fields;
  if (path == "metadata.name") return Facet{Facet::Source::kName};
  if (path == "metadata.namespace" && strategy.selectable_namespace)
    return Facet{Facet::Source::kNamespace};
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].path == path) return Facet{Facet::Source::kField, i};
  }
  if (fields.empty() && kind.prototype != nullptr && strategy.selectable_namespace) {
    return BadRequestError(
        Cat(Quote(Abbreviate(path)),
            R"( is not a known field selector: only "metadata.name", "metadata.namespace")"));
  }
  return BadRequestError(Cat("field label not supported: ", Abbreviate(path)));
}

bool FixesValue(const LabelSelector::Requirement& label) {
  return label.op == LabelSelector::Operator::kIn && label.values.size() == 1;
}

}  // namespace

std::string_view Facet::ValueIn(const StoredKind::Names& names,
                                const Attributes* attributes) const {
  if (source == Source::kNamespace) return names.namespace_;
  if (source == Source::kName) return names.name;
  return source == Source::kField ? attributes->field(field)
                                  : attributes->label(label).value_or("");
}

Filter::Filter(const StoredKind& stored, LabelSelector labels)
    : stored_(&stored), labels_(std::move(labels)) {
  for (const LabelSelector::Requirement& label : labels_.requirements()) {
    if (FixesValue(label)) label_bits_ |= Attributes::LabelBits(label.key, label.values[0]);
  }
}

absl::StatusOr<Filter> Filter::Create(const StoredKind& stored, const VersionPtr& in,
                                      const rest::Call& call, const LabelSelector& labels,
                                      const FieldSelector& fields) {
  Filter filter(stored, labels);
  KEELSON_ASSIGN_OR_RETURN(filter.prefix_, stored.PrefixFor(call));
  if (!call.name.empty()) filter.terms_.push_back({{Facet::Source::kName}, call.name});
  for (const FieldSelector::Requirement& requirement : fields.requirements()) {
    KEELSON_ASSIGN_OR_RETURN(Facet facet,
                             FacetNamed(requirement.field, stored.kind(), stored.strategy()));
    filter.terms_.push_back({std::move(facet), requirement.value, requirement.equal});
  }
  std::ranges::sort(filter.terms_, {}, &Term::facet);
  const bool by_key =
      labels.empty() && (filter.terms_.empty() || filter.terms_.back().facet.in_key());
  if (in != nullptr && in->converter.is_remote() && !by_key) filter.remote_ = in;

  if (stored.kind().namespaced) {
    const Term* selected = filter.Fixed(Facet::Source::kNamespace);
    filter.namespace_ = call.namespace_.empty() && selected ? selected->value : call.namespace_;
    if (filter.namespace_.empty()) return filter;
    filter.prefix_ = stored.Prefix(filter.namespace_);
  }
  if (const Term* name = filter.Fixed(Facet::Source::kName)) filter.prefix_ += name->value;
  return filter;
}

std::optional<Filter::Term> Filter::Anchor() const {
  if (const Term* name = Fixed(Facet::Source::kName)) return *name;
  const std::string version = remote_ != nullptr ? remote_->kind.gvk.version : "";
  if (const Term* field = Fixed(Facet::Source::kField)) {
    return Term{{.source = Facet::Source::kField, .field = field->facet.field, .version = version},
                field->value};
  }
  for (const LabelSelector::Requirement& label : labels_.requirements()) {
    if (FixesValue(label)) {
      return Term{{.source = Facet::Source::kLabel, .label = label.key, .version = version},
                  label.values[0]};
    }
  }
  return std::nullopt;
}

bool Filter::MayMatch(const Entry* entry) const {
  return entry != nullptr && Admits(*entry, NeedsView(*entry) ? nullptr : entry->attributes());
}

bool Filter::Admits(const Entry& entry, const Attributes* attributes) const {
  if (attributes != nullptr && (label_bits_ & ~attributes->label_bits()) != 0) return false;
  if (!entry.record()->key.starts_with(prefix_)) return false;
  if (!terms_.empty()) {
    const StoredKind::Names names = stored_->Split(entry.record()->key);
    for (const Term& term : terms_) {
      if (attributes == nullptr && !term.facet.in_key()) continue;
      if ((term.facet.ValueIn(names, attributes) == term.value) != term.equal) return false;
    }
  }
  if (attributes == nullptr || labels_.empty()) return true;
  return labels_.Matches([attributes](std::string_view key) { return attributes->label(key); });
}

absl::Status Filter::Prepare(const Context& ctx, std::span<const EntryPtr> entries) const {
  if (remote_ == nullptr) return absl::OkStatus();
  std::vector<SharedObject> objects;
  for (const EntryPtr& entry : entries) {
    if (MayMatch(entry.get())) objects.push_back(entry->object());
  }
  return remote_->converter.Prepare(ctx, objects, remote_->kind.gvk);
}

absl::Status Filter::Prepare(const Context& ctx, std::span<const TransitionPtr> changes) const {
  if (remote_ == nullptr) return absl::OkStatus();
  std::vector<SharedObject> objects;
  for (const TransitionPtr& change : changes) {
    for (const Entry* entry : {change->before(), change->after()}) {
      if (MayMatch(entry)) objects.push_back(entry->object());
    }
  }
  return remote_->converter.Prepare(ctx, objects, remote_->kind.gvk,
                                    rest::Converter::Overlap::kAwait);
}

absl::StatusOr<bool> Filter::Matches(const Entry* entry) const {
  if (entry != nullptr && NeedsView(*entry)) {
    if (!MayMatch(entry)) return false;
    KEELSON_ASSIGN_OR_RETURN(const auto view,
                             remote_->converter.View(entry->object(), remote_->kind.gvk).object());
    const Attributes attributes(*view, stored_->strategy().fields);
    return Admits(*entry, &attributes);
  }
  if (entry != nullptr && entry->attributes() == nullptr) {
    if (!MayMatch(entry)) return false;
    KEELSON_RETURN_IF_ERROR(entry->Examine(*stored_));
  }
  return MayMatch(entry);
}

const Filter::Term* Filter::Fixed(Facet::Source source) const {
  const auto found = std::ranges::find_if(
      terms_, [source](const Term& term) { return term.equal && term.facet.source == source; });
  return found == terms_.end() ? nullptr : &*found;
}

}  // namespace keelson::registry
