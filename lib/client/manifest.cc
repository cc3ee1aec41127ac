// SPDX-License-Identifier: Apache-2.0
#include "keelson/client/manifest.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <system_error>
#include <utility>

#include "base/retry_pauses.h"
#include "base/status_code.h"
#include "base/strings.h"
#include "base/system/files.h"
#include "keelson/base/status_macros.h"
#include "keelson/client/discovery.h"
#include "keelson/client/object_api.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/codec.h"

namespace keelson {
namespace {

// Whether the CRD is established. An error if it will not be.
absl::StatusOr<bool> IsEstablished(const Unstructured& crd) {
  bool established = false;
  for (const Value& condition : crd["status"]["conditions"].as_array()) {
    const std::string& type = condition["type"].as_string();
    const std::string& status = condition["status"].as_string();
    if (type == "NamesAccepted" && status == "False") {
      return absl::FailedPreconditionError(
          Cat("its names are not accepted: ", condition["message"].as_string()));
    }
    established |= type == "Established" && status == "True";
  }
  return established;
}

class Manifest {
 public:
  Manifest(const Client& client, const ApplyOptions& options)
      : client_(client), discovery_(client), options_(options) {}

  absl::Status Read(const std::string& file, std::string_view text) {
    const Codec codec(Scheme(), {.allow_unknown_kinds = true});
    DecodeReport report;
    absl::StatusOr<std::vector<Object>> objects = codec.DecodeManifest(text, &report);
    if (!objects.ok()) return Explained(file, objects.status());
    // Decoding drops these, so the server would never get to refuse them.
    if (!report.unknown_fields.empty()) {
      return Explained(file,
                       BadRequestError(Cat("unknown field ", Quote(report.unknown_fields[0]))));
    }
    for (Object& object : *objects) {
      const std::string& name = object.metadata().name();
      std::string place =
          Cat(file, file.empty() ? "" : ": ", object.gvk().kind, " ", Quote(Abbreviate(name)));
      if (name.empty()) return Explained(place, BadRequestError("metadata.name is required"));
      const Stage stage = StageOf(object.gvk().group_kind());
      stages_[stage].push_back({std::move(place), std::move(object)});
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<Unstructured>> Apply(const Context& ctx) && {
    KEELSON_RETURN_IF_ERROR(Each(ctx, kNamespaces, &Manifest::ApplyOne));
    KEELSON_RETURN_IF_ERROR(Each(ctx, kDefinitions, &Manifest::ApplyOne));
    if (!options_.dry_run) KEELSON_RETURN_IF_ERROR(Each(ctx, kDefinitions, &Manifest::AwaitServed));
    KEELSON_RETURN_IF_ERROR(Each(ctx, kOthers, &Manifest::ApplyOne));
    std::vector<Unstructured> applied;
    for (std::vector<Entry>& stage : stages_) {
      for (Entry& entry : stage) applied.push_back(std::move(entry.object.As<Unstructured>()));
    }
    return applied;
  }

 private:
  enum Stage { kNamespaces, kDefinitions, kOthers };
  struct Entry {
    std::string place;
    Object object;  // As stored, once it is applied.
  };
  using Step = absl::Status (Manifest::*)(const Context&, Object&) const;

  static Stage StageOf(const GroupKind& kind) {
    if (kind == GroupKind{"", "Namespace"}) return kNamespaces;
    if (kind == GroupKind{"apiextensions.k8s.io", "CustomResourceDefinition"}) return kDefinitions;
    return kOthers;
  }

  absl::Status Each(const Context& ctx, Stage stage, Step step) {
    for (Entry& entry : stages_[stage]) {
      KEELSON_RETURN_IF_ERROR(Explained(entry.place, (this->*step)(ctx, entry.object)));
    }
    return absl::OkStatus();
  }

  absl::Status ApplyOne(const Context& ctx, Object& object) const {
    KEELSON_ASSIGN_OR_RETURN(Kind kind, discovery_.Find(ctx, object.gvk()));
    const std::string& own = object.metadata().namespace_();
    const ObjectApi api(client_, std::move(kind),
                        own.empty() ? client_.options().default_namespace : own);
    KEELSON_ASSIGN_OR_RETURN(object, api.Apply(ctx, object, options_));
    return absl::OkStatus();
  }

  absl::StatusOr<bool> IsServed(const Context& ctx, const Unstructured& crd) const {
    KEELSON_ASSIGN_OR_RETURN(const bool established, IsEstablished(crd));
    if (!established) return false;
    const Value& spec = crd["spec"];
    for (const Value& version : spec["versions"].as_array()) {
      if (!version["served"].as_bool()) continue;
      const absl::StatusOr<Kind> kind =
          discovery_.Find(ctx, {spec["group"].as_string(), version["name"].as_string(),
                                spec["names"]["kind"].as_string()});
      if (IsNotFound(kind.status())) return false;
      KEELSON_RETURN_IF_ERROR(kind.status());
    }
    return true;
  }

  absl::Status AwaitServed(const Context& ctx, Object& crd) const {
    const Context bounded = ctx.WithTimeout(client_.options().timeout);
    KEELSON_ASSIGN_OR_RETURN(Kind kind, discovery_.Find(bounded, crd.gvk()));
    const ObjectApi definitions(client_, std::move(kind));
    for (RetryPauses pauses({absl::Milliseconds(10), absl::Seconds(1)});;) {
      KEELSON_ASSIGN_OR_RETURN(crd, definitions.Get(bounded, crd.metadata().name()));
      KEELSON_ASSIGN_OR_RETURN(const bool served, IsServed(bounded, crd.As<Unstructured>()));
      if (served) return absl::OkStatus();
      KEELSON_RETURN_IF_ERROR(Explained("it is not served yet", pauses.Sleep(bounded)));
    }
  }

  Client client_;
  Discovery discovery_;
  ApplyOptions options_;
  std::array<std::vector<Entry>, kOthers + 1> stages_;
};

absl::StatusOr<std::vector<std::string>> ManifestFiles(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) return std::vector<std::string>{path};
  std::vector<std::string> files;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::filesystem::path extension = entry->path().extension();
    std::error_code unreadable;  // Reading the file reports it.
    if ((extension == ".yaml" || extension == ".yml" || extension == ".json") &&
        !entry->is_directory(unreadable)) {
      files.push_back(entry->path().string());
    }
  }
  if (error) {
    return absl::FailedPreconditionError(Cat("cannot list ", Quote(path), ": ", error.message()));
  }
  if (files.empty()) {
    return absl::NotFoundError(Cat(Quote(path), " holds no .yaml, .yml or .json file"));
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

absl::StatusOr<std::vector<Unstructured>> ApplyManifest(const Context& ctx, const Client& client,
                                                        std::string_view text,
                                                        const ApplyOptions& options) {
  Manifest manifest(client, options);
  KEELSON_RETURN_IF_ERROR(manifest.Read("", text));
  return std::move(manifest).Apply(ctx);
}

absl::StatusOr<std::vector<Unstructured>> ApplyManifestPath(const Context& ctx,
                                                            const Client& client,
                                                            const std::string& path,
                                                            const ApplyOptions& options) {
  KEELSON_ASSIGN_OR_RETURN(const std::vector<std::string> files, ManifestFiles(path));
  Manifest manifest(client, options);
  for (const std::string& file : files) {
    KEELSON_ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
    KEELSON_RETURN_IF_ERROR(manifest.Read(Quote(file), text));
  }
  return std::move(manifest).Apply(ctx);
}

}  // namespace keelson
