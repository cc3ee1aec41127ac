// SPDX-License-Identifier: Apache-2.0
//
// Each part of a signing request has one writer: the requester gives the spec, once; `approval`
// gives the verdict; and `status` gives the certificate.
#include "resources/certificates/signing_request.h"

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "keelson/api/users.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/time.h"
#include "keelson/server/resource.h"
#include "resources/cells.h"
#include "resources/certificates/validation.h"

namespace keelson::resources {
namespace {

using SigningCondition = certificates::v1::CertificateSigningRequestCondition;

// A signer trusts the identity in a request, so it is the server that writes it.
void PrepareSigningRequest(const rest::Call& call, Object& object, const Object* old) {
  auto& spec = *object.As<SigningRequest>().mutable_spec();
  if (old != nullptr) {
    spec = old->As<SigningRequest>().spec();
    return;
  }
  api::SetUser(call.user, spec);
}

void StampConditions(absl::Time now, SigningRequest& request, const SigningRequest& old) {
  std::map<std::pair<std::string_view, std::string_view>, const meta::v1::Time*> since;
  for (const SigningCondition& before : old.status().conditions()) {
    if (IsUnset(before.last_transition_time())) continue;
    since.try_emplace({before.type(), before.status()}, &before.last_transition_time());
  }
  for (SigningCondition& condition : *request.mutable_status()->mutable_conditions()) {
    if (IsUnset(condition.last_update_time()))
      *condition.mutable_last_update_time() = MakeTime(now);
    if (!IsUnset(condition.last_transition_time())) continue;
    const auto found = since.find({condition.type(), condition.status()});
    *condition.mutable_last_transition_time() =
        found != since.end() ? *found->second : MakeTime(now);
  }
}

// Undoes edits to the conditions of a type. One that is added or removed is left for validation.
void KeepConditions(std::string_view type, SigningRequest& request, const SigningRequest& old) {
  if (CountConditions(request, type) != CountConditions(old, type)) return;
  auto next = old.status().conditions().begin();
  for (SigningCondition& condition : *request.mutable_status()->mutable_conditions()) {
    if (condition.type() != type) continue;
    next = std::ranges::find(next, old.status().conditions().end(), type, &SigningCondition::type);
    condition = *next++;
  }
}

rest::WriteRules ApprovalRules(const std::shared_ptr<Clock>& clock) {
  const ResourceDefinition approval = Resource<SigningRequest>{
      .style = ResourceStyle::kBuiltin,
      .write = {.prepare =
                    [clock](SigningRequest& request, const SigningRequest* old) {
                      *request.mutable_spec() = old->spec();
                      request.mutable_status()->clear_certificate();
                      if (old->status().has_certificate()) {
                        request.mutable_status()->set_certificate(old->status().certificate());
                      }
                      StampConditions(clock->Now(), request, *old);
                    },
                .validate = ValidateApproval},
  };
  rest::WriteRules write = approval.strategy.write;
  write.self_contained = true;
  return write;
}

Value RequestedDuration(const SigningRequest& request) {
  if (!request.spec().has_expiration_seconds()) return "<none>";
  return FormatAge(absl::Seconds(request.spec().expiration_seconds()));
}

Value DescribeProgress(const SigningRequest& request) {
  const auto has = [&request](std::string_view type) { return CountConditions(request, type) > 0; };
  const char* approval = has("Approved") ? "Approved" : "Pending";
  return Cat(has("Denied") ? "Denied" : approval, has("Failed") ? ",Failed" : "",
             request.status().certificate().empty() ? "" : ",Issued");
}

// What no field manager owns by a write to that route.
std::vector<std::string> UnownedFields(std::string_view subresource) {
  if (subresource.empty()) return {"spec", "status"};
  return {"spec", subresource == "status" ? "status.conditions" : "status.certificate"};
}

}  // namespace

ResourceDefinition DefineSigningRequests(const std::shared_ptr<Clock>& clock) {
  ResourceDefinition requests = Resource<SigningRequest>{
      .fields = {{"spec.signerName",
                  [](const SigningRequest& r) { return r.spec().signer_name(); }}},
      .style = ResourceStyle::kBuiltin,
      .names = CheckPathSegmentName,
      .write = {.validate = ValidateSigningRequest},
      .status = {.prepare =
                     [clock](SigningRequest& request, const SigningRequest* old) {
                       KeepConditions("Approved", request, *old);
                       KeepConditions("Denied", request, *old);
                       StampConditions(clock->Now(), request, *old);
                     },
                 .validate = ValidateSigning},
      .table = {NameColumn(),
                AgeColumn(),
                {{"SignerName"},
                 [](const SigningRequest& r) { return OrNone(r.spec().signer_name()); }},
                {{"Requestor"}, [](const SigningRequest& r) { return r.spec().username(); }},
                {{"RequestedDuration"}, RequestedDuration},
                {{"Condition"}, DescribeProgress}},
  };
  requests.strategy.write.prepare = PrepareSigningRequest;
  requests.strategy.selectable_namespace = false;
  return requests;
}

absl::Status AddSigningRequests(Catalog& catalog) {
  const std::shared_ptr<Clock> clock = catalog.assembly().api.clock;
  const Kind& kind = KindOf<SigningRequest>();
  KEELSON_RETURN_IF_ERROR(catalog.Add(DefineSigningRequests(clock)));
  catalog.AddSubresource(kind, "approval",
                         catalog.Find<SigningRequest>()->MakeSubresource(ApprovalRules(clock)));
  for (rest::Route& route : catalog.assembly().routes) {
    if (route.resource.gvk == kind.gvk) route.ignored_fields = UnownedFields(route.subresource);
  }
  return absl::OkStatus();
}

}  // namespace keelson::resources
