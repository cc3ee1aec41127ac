// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/scheme.h"

#include <algorithm>
#include <exception>
#include <map>

#include "base/guarded.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/v1/discovery.pb.h"
#include "keelson/meta/v1/requests.pb.h"
#include "keelson/runtime/declared.h"
#include "keelson/runtime/type_check.h"
#include "runtime/objects/json_content.h"

namespace keelson {

struct Scheme::State {
  using Conversions = std::map<GroupVersionKind, Builder::Converter>;

  const Kind* Find(const GroupVersionKind& gvk) const {
    const auto found = positions.find(gvk);
    return found == positions.end() ? nullptr : &kinds[found->second];
  }

  bool CanConvert(const GroupVersionKind& from, const GroupVersionKind& to) const {
    const auto found = conversions.find(from);
    return found != conversions.end() && found->second.contains(to);
  }

  absl::StatusOr<Object> ConvertDirectly(const Object& from, const Kind& to) const {
    Object converted = to.New();
    const auto thrown = [&to](const std::string& description) {
      return InternalError(Cat("converting to ", to.gvk.ToString(), " threw an ", description));
    };
    KEELSON_RETURN_IF_ERROR(
        Guarded(thrown, [&] { return conversions.at(from.gvk()).at(to.gvk)(from, converted); }));
    return converted;
  }

  std::vector<Kind> kinds;
  std::map<GroupVersionKind, std::size_t> positions;
  std::map<GroupVersionKind, std::vector<Builder::Defaulter>> defaulters;
  std::map<GroupVersionKind, Conversions> conversions;
  // The first mistake made while building.
  absl::Status mistake;
};

namespace {

absl::Status CheckKind(const Kind& kind) {
  if (kind.gvk.kind.empty() || kind.gvk.version.empty()) {
    if (kind.prototype == nullptr) {
      return absl::InvalidArgumentError("a kind needs a name and a version");
    }
    return absl::InvalidArgumentError(
        Cat(kind.prototype->GetTypeName(),
            " is no kind: give it the option (keelson.api.kind), with a version"));
  }
  if (kind.prototype == nullptr) return absl::OkStatus();
  return CheckType(*kind.prototype->GetDescriptor());
}

}  // namespace

Scheme::Scheme() {
  static const auto* const kMachinery =
      new Scheme(Builder(Scheme(std::make_shared<State>()))
                     .AddFile(*meta::v1::Status::descriptor()->file())
                     .AddFile(*meta::v1::APIGroup::descriptor()->file())
                     .AddFile(*meta::v1::ListOptions::descriptor()->file())
                     .Build()
                     .value());
  state_ = kMachinery->state_;
}

Scheme::Scheme(std::shared_ptr<const State> state) : state_(std::move(state)) {}

const Kind* Scheme::Find(const GroupVersionKind& gvk) const { return state_->Find(gvk); }

const std::vector<Kind>& Scheme::kinds() const { return state_->kinds; }

void Scheme::Default(Object& object) const {
  if (object.keeps_json()) {
    runtime::DefaultKeptJson(object);
  } else if (object.message() != nullptr) {
    ApplyDeclaredDefaults(*object.mutable_message());
  }
  const auto found = state_->defaulters.find(object.gvk());
  if (found == state_->defaulters.end()) return;
  for (const Builder::Defaulter& defaulter : found->second) defaulter(object);
}

bool Scheme::CanConvert(const GroupVersionKind& from, const GroupVersionKind& to) const {
  if (from == to) return true;
  const auto found = state_->conversions.find(from);
  return found != state_->conversions.end() &&
         std::ranges::any_of(found->second, [&](const auto& step) {
           return step.first == to || state_->CanConvert(step.first, to);
         });
}

absl::StatusOr<Object> Scheme::Convert(Object object, const GroupVersionKind& to) const {
  const GroupVersionKind& from = object.gvk();
  if (from == to) return object;
  if (state_->CanConvert(from, to)) return state_->ConvertDirectly(object, *Find(to));
  for (const Kind& between : state_->kinds) {
    if (!state_->CanConvert(from, between.gvk) || !state_->CanConvert(between.gvk, to)) continue;
    KEELSON_ASSIGN_OR_RETURN(const Object halfway, state_->ConvertDirectly(object, between));
    return state_->ConvertDirectly(halfway, *Find(to));
  }
  return BadRequestError(
      Cat("no conversion is registered from ", from.ToString(), " to ", to.ToString()));
}

Scheme::Builder::Builder(const Scheme& base) : state_(std::make_shared<State>(*base.state_)) {}

// Copies of a builder share a state until one of them changes it.
Scheme::State& Scheme::Builder::Edit() {
  if (state_.use_count() > 1) state_ = std::make_shared<State>(*state_);
  return *state_;
}

Scheme::Builder& Scheme::Builder::Add(Kind kind) {
  State& state = Edit();
  if (const Kind* known = state.Find(kind.gvk)) {
    if (known->prototype != kind.prototype) {
      state.mistake.Update(
          absl::InvalidArgumentError(Cat("two types were added for ", kind.gvk.ToString())));
    }
    return *this;
  }
  state.mistake.Update(CheckKind(kind));
  state.positions.emplace(kind.gvk, state.kinds.size());
  state.kinds.push_back(std::move(kind));
  return *this;
}

Scheme::Builder& Scheme::Builder::Add(const Scheme& other) {
  for (const Kind& kind : other.kinds()) Add(kind);
  for (const auto& [gvk, hooks] : other.state_->defaulters) Edit().defaulters[gvk] = hooks;
  for (const auto& [from, targets] : other.state_->conversions) {
    for (const auto& [to, hook] : targets) AddConversion(from, to, hook);
  }
  return *this;
}

Scheme::Builder& Scheme::Builder::AddFile(const google::protobuf::FileDescriptor& file) {
  for (int i = 0; i < file.message_type_count(); ++i) {
    const google::protobuf::Descriptor& type = *file.message_type(i);
    if (type.options().HasExtension(api::kind)) Add(KindOf(type));
  }
  return *this;
}

Scheme::Builder& Scheme::Builder::AddDefaults(const GroupVersionKind& gvk, Defaulter defaulter) {
  Edit().defaulters[gvk].push_back(std::move(defaulter));
  return *this;
}

Scheme::Builder& Scheme::Builder::AddConversion(const GroupVersionKind& from,
                                                const GroupVersionKind& to, Converter converter) {
  Edit().conversions[from][to] = std::move(converter);
  return *this;
}

absl::StatusOr<Scheme> Scheme::Builder::Build() const {
  absl::Status status = state_->mistake;
  const auto require = [&](const GroupVersionKind& gvk) {
    if (state_->Find(gvk) != nullptr) return;
    status.Update(
        absl::InvalidArgumentError(Cat("a hook names ", gvk.ToString(), ", which was not added")));
  };
  for (const auto& [gvk, hooks] : state_->defaulters) require(gvk);
  for (const auto& [from, targets] : state_->conversions) {
    require(from);
    for (const auto& [to, hook] : targets) require(to);
  }
  KEELSON_RETURN_IF_ERROR(status);
  return Scheme(std::make_shared<const State>(*state_));
}

}  // namespace keelson
