// SPDX-License-Identifier: Apache-2.0
#include "crd/serving/conversion_webhook.h"

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/random.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/x509.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/validation.h"
#include "keelson/runtime/encoding.h"
#include "keelson/webhook/caller.h"

namespace keelson::crd {
namespace {

constexpr char kReviewKind[] = "ConversionReview";
constexpr char kReviewV1[] = "apiextensions.k8s.io/v1";
constexpr char kReviewV1beta1[] = "apiextensions.k8s.io/v1beta1";

// A review takes no more objects once it has this many bytes of them.
constexpr std::size_t kFullReviewBytes = std::size_t{4} << 20;
constexpr webhook::CallLimits kConversionLimits{.timeout = absl::Seconds(10),
                                                .max_reply_bytes = std::size_t{16} << 20};
constexpr std::size_t kMaxQuotedRefusal = 4096;

absl::Status BadReply(const std::string& why) { return absl::UnavailableError(why); }

// The first that is known here; empty if none is.
std::string ReviewVersionOf(const Crd& crd) {
  for (const std::string& name : crd.spec().conversion().webhook().conversion_review_versions()) {
    if (name == "v1") return kReviewV1;
    if (name == "v1beta1") return kReviewV1beta1;
  }
  return "";
}

absl::Status ExpectText(std::string_view what, const Value& found, const std::string& expected) {
  if (found.as_string() == expected) return absl::OkStatus();
  return BadReply(
      Cat(what, " must be ", Quote(expected), ", not ", Quote(Abbreviate(found.as_string()))));
}

absl::Status ExpectSame(std::string_view what, const Value& found, const std::string& sent) {
  if (found.as_string() == sent) return absl::OkStatus();
  return BadReply(Cat("it must have the same ", what, ": ", Quote(sent), ", not ",
                      Quote(Abbreviate(found.as_string()))));
}

// A reply in v1beta1 need not name itself, and its uid is not looked at.
absl::Status CheckConversionReply(const Value& reply, const std::string& version,
                                  const std::string& uid, std::size_t count) {
  const bool strict = version == kReviewV1;
  for (const auto& [key, expected] : {std::pair<std::string, std::string>("apiVersion", version),
                                      std::pair<std::string, std::string>("kind", kReviewKind)}) {
    if (!strict && reply[key].as_string().empty()) continue;
    KEELSON_RETURN_IF_ERROR(ExpectText(Cat("its reply's ", key), reply[key], expected));
  }
  const Value& response = reply["response"];
  if (!response.is_map()) return BadReply("no response provided");
  if (strict) KEELSON_RETURN_IF_ERROR(ExpectText("response.uid", response["uid"], uid));
  const Value& result = response["result"];
  if (const std::string& why = result["message"].as_string();
      result["status"].as_string() != "Success" && !why.empty()) {
    return BadReply(Cat(Abbreviate(why, kMaxQuotedRefusal)));
  }
  KEELSON_RETURN_IF_ERROR(ExpectText("response.result.status", result["status"], "Success"));
  const std::size_t returned = response["convertedObjects"].as_array().size();
  if (returned == count) return absl::OkStatus();
  return BadReply(Cat("it returned ", returned, " objects, expected ", count));
}

// Puts the labels or annotations of a converted object in place of the original's. What the webhook
// has left as it was is not judged again.
absl::Status AdoptStrings(const Value& metadata, const char* name,
                          void (*validate)(const StringMap&, const FieldPath&, FieldErrors&),
                          StringMap& kept) {
  const Value& given = metadata[name];
  const FieldPath path = FieldPath("metadata") / name;
  if (!given.is_null() && !given.is_map()) return BadReply(Cat(path.ToString(), " is no object"));
  StringMap adopted;
  bool changed = false;
  for (const auto& [key, value] : given.as_map()) {
    if (!value.is_string()) {
      return BadReply(Cat(path.ToString(), "[", Abbreviate(key), "] must be a string"));
    }
    const auto before = kept.find(key);
    changed = changed || before == kept.end() || before->second != value.as_string();
    adopted[key] = value.as_string();
  }
  FieldErrors errors;
  if (changed) validate(adopted, path, errors);
  if (!errors.empty()) return BadReply(Cat("invalid metadata: ", errors.begin()->ToString()));
  kept.swap(adopted);
  return absl::OkStatus();
}

// Replaces `object` by its converted form, whose metadata counts for labels and annotations alone.
absl::Status AdoptConverted(Value converted, const GroupVersionKind& to, Object& object) {
  const Value& whole = converted;
  const Value& metadata = whole["metadata"];
  ObjectMeta& kept = *object.mutable_metadata();
  KEELSON_RETURN_IF_ERROR(ExpectText("apiVersion", whole["apiVersion"], to.api_version()));
  KEELSON_RETURN_IF_ERROR(ExpectText("kind", whole["kind"], to.kind));
  if (!metadata.is_map()) return BadReply("it has no metadata");
  KEELSON_RETURN_IF_ERROR(ExpectSame("name", metadata["name"], kept.name()));
  KEELSON_RETURN_IF_ERROR(ExpectSame("namespace", metadata["namespace"], kept.namespace_()));
  KEELSON_RETURN_IF_ERROR(ExpectSame("UID", metadata["uid"], kept.uid()));
  KEELSON_RETURN_IF_ERROR(AdoptStrings(metadata, "labels", ValidateLabels, *kept.mutable_labels()));
  KEELSON_RETURN_IF_ERROR(
      AdoptStrings(metadata, "annotations", ValidateAnnotations, *kept.mutable_annotations()));

  for (const char* held_apart : {"apiVersion", "kind", "metadata"}) {
    converted.mutable_map().Erase(held_apart);
  }
  Unstructured& target = object.As<Unstructured>();
  target.set_gvk(to);
  target.mutable_content() = std::move(converted);
  return absl::OkStatus();
}

class ConversionReviewer {
 public:
  ConversionReviewer(const Crd& crd, std::shared_ptr<webhook::ServiceResolver> resolver)
      : caller_(webhook::TargetOf(crd.spec().conversion().webhook().client_config()),
                std::move(resolver)),
        version_(ReviewVersionOf(crd)) {}

  absl::StatusOr<std::vector<Object>> operator()(const Context& ctx, std::vector<Object> objects,
                                                 const GroupVersionKind& to) const {
    for (std::span<Object> rest(objects); !rest.empty();) {
      const GroupVersionKind from = rest.front().gvk();
      std::string items;
      std::size_t count = 0;
      for (; count < rest.size() && items.size() < kFullReviewBytes; ++count) {
        KEELSON_ASSIGN_OR_RETURN(const std::string json, Encode(rest[count], Format::kJson));
        Append(items, count == 0 ? "" : ",", json);
      }
      if (const absl::Status status = Review(ctx, items, rest.first(count), to); !status.ok()) {
        KEELSON_RETURN_IF_ERROR(ctx.status());
        return ConversionFailure(
            Cat("conversion webhook for ", from.ToString(), " failed: ", status.message()));
      }
      rest = rest.subspan(count);
    }
    return objects;
  }

 private:
  // `items` is the JSON of `objects`, which are converted in place.
  absl::Status Review(const Context& ctx, const std::string& items, std::span<Object> objects,
                      const GroupVersionKind& to) const {
    if (version_.empty()) return BadReply("conversionReviewVersions has neither v1 nor v1beta1");
    const std::string uid = RandomUid();
    std::string review = Cat(R"({"kind":")", kReviewKind, R"(","apiVersion":")", version_,
                             R"(","request":{"uid":")", uid, R"(","desiredAPIVersion":)",
                             ToJson(Value(to.api_version())), R"(,"objects":[)", items, "]}}");
    KEELSON_ASSIGN_OR_RETURN(Value reply, caller_.Post(ctx, std::move(review), kConversionLimits));
    KEELSON_RETURN_IF_ERROR(CheckConversionReply(reply, version_, uid, objects.size()));
    Value::Array& converted = reply.Ensure("response").Ensure("convertedObjects").mutable_array();
    for (std::size_t i = 0; i < objects.size(); ++i) {
      const absl::Status status = AdoptConverted(std::move(converted[i]), to, objects[i]);
      if (status.ok()) continue;
      return BadReply(Cat("it returned invalid object ", Quote(objects[i].metadata().name()), ": ",
                          status.message()));
    }
    return absl::OkStatus();
  }

  webhook::Caller caller_;
  std::string version_;
};

}  // namespace

absl::Status CheckConversionAuthorities(const Crd& crd) {
  const std::string& bundle = crd.spec().conversion().webhook().client_config().ca_bundle();
  absl::Status status = bundle.empty() ? absl::OkStatus() : http::CheckAuthorities(bundle);
  if (status.ok()) return status;
  return absl::InvalidArgumentError(Cat("unable to load root certificates: ", status.message()));
}

absl::Status ConversionFailure(std::string message) {
  meta::v1::Status status;
  status.set_status("Failure");
  status.set_code(500);
  status.set_message(std::move(message));
  return FromApiStatus(status);
}

rest::Converter::Remote ConversionWebhook(const Crd& crd,
                                          std::shared_ptr<webhook::ServiceResolver> resolver) {
  return ConversionReviewer(crd, std::move(resolver));
}

}  // namespace keelson::crd
