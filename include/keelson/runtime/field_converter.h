// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/meta/field_error.h"
#include "keelson/runtime/object.h"

namespace keelson {

// Converts between message types whose fields mostly match, such as two versions of a kind, so
// that only the differences are written out:
//
//   FieldConverter::Builder builder;
//   builder.Add<OldWidget, Widget>({{"width", "spec.size"}});
//   builder.AddHook<OldPart, Part>({"grams"}, [](const OldPart& from, Part& to, auto& site) {
//     if (from.grams() < 0) site.errors().Invalid(site.path() / "grams", from.grams(), "negative");
//     to.set_kilograms(from.grams() / 1000.0);
//   });
//   KEELSON_ASSIGN_OR_RETURN(const FieldConverter converter, builder.Build());
//   scheme_builder.AddConversion<OldWidget, Widget>(converter);
//   scheme_builder.AddConversion<Widget, OldWidget>(converter);
//
// A field goes to the field of the same name in the .proto file, at any depth and through lists and
// maps, and an enum's value to the value of the same name. What has no counterpart is dropped.
// A field that is unset, or zero and therefore
// left out of JSON, leaves its counterpart unset.
//
// An immutable, thread-safe handle; copies share. Build works out the plan for each pair of types.
class FieldConverter {
 public:
  class Builder;
  class Site;

  // Fills `to`, which starts empty. `lost` gets the JSON path in `from` of each field that was set
  // and is dropped.
  //
  // Invalid: a hook found errors. InternalError: the two types were not added.
  absl::Status operator()(const google::protobuf::Message& from, google::protobuf::Message& to,
                          std::vector<std::string>* lost = nullptr) const;
  // Likewise, for the messages that two objects hold.
  absl::Status operator()(const Object& from, Object& to,
                          std::vector<std::string>* lost = nullptr) const;

 private:
  struct Plans;
  class Run;
  explicit FieldConverter(std::shared_ptr<const Plans> plans) : plans_(std::move(plans)) {}

  std::shared_ptr<const Plans> plans_;
};

// Where a hook is in a conversion. Valid during the call. Paths are those of the source's JSON.
class FieldConverter::Site {
 public:
  const FieldPath& path() const { return path_; }
  // Any error fails the conversion.
  FieldErrors& errors() const;
  // Reports that the target cannot hold what is at `field`.
  void Lose(const FieldPath& field) const;
  // Converts a part of the source, which is at `field`. The two types must have been added.
  void Convert(const google::protobuf::Message& from, google::protobuf::Message& to,
               const FieldPath& field) const;

 private:
  friend class Run;
  Site(Run& run, const FieldPath& path) : run_(run), path_(path) {}

  Run& run_;
  const FieldPath& path_;
};

// Fields are named as in the .proto file, with dots between the levels: "spec.node_name". All
// levels but the last must be single messages.
class FieldConverter::Builder {
 public:
  using Descriptor = google::protobuf::Descriptor;
  // A field of the first type, and its counterpart in the second.
  using Rename = std::pair<std::string, std::string>;
  using Hook = std::function<void(const google::protobuf::Message&, google::protobuf::Message&,
                                  const Site&)>;

  // Both directions between two types, and between the types that their matching fields hold.
  // `renames` apply wherever the two types meet, and add to any given before.
  Builder& Add(const Descriptor& a, const Descriptor& b, const std::vector<Rename>& renames = {});
  template <MessageType A, MessageType B>
  Builder& Add(const std::vector<Rename>& renames = {}) {
    return Add(*A::descriptor(), *B::descriptor(), renames);
  }

  // One direction. Wherever the two types meet, `hook` runs once the other fields are converted:
  // on any thread, perhaps on several at once. `handled` are the source's fields that are left to
  // it, which are then neither matched by name nor reported as lost.
  Builder& AddHook(const Descriptor& from, const Descriptor& to,
                   const std::vector<std::string>& handled, Hook hook);
  template <MessageType From, MessageType To>
  Builder& AddHook(const std::vector<std::string>& handled,
                   std::function<void(const From&, To&, const Site&)> hook) {
    return AddHook(*From::descriptor(), *To::descriptor(), handled,
                   [typed = std::move(hook)](const google::protobuf::Message& from,
                                             google::protobuf::Message& to, const Site& site) {
                     typed(static_cast<const From&>(from), static_cast<To&>(to), site);
                   });
  }

  // InvalidArgument: a name is of no field, or two fields match but their types do not.
  absl::StatusOr<FieldConverter> Build() const;

 private:
  struct Differences {
    const Descriptor* from = nullptr;
    const Descriptor* to = nullptr;
    std::vector<Rename> renames;
    std::vector<std::string> handled;
    std::vector<Hook> hooks;
  };
  class Planner;

  Differences& Between(const Descriptor& from, const Descriptor& to);

  std::vector<Differences> differences_;
};

}  // namespace keelson
