// Who may use a queue. Users and groups are compared by the text of their security identifiers.
#include "shared/platform/win32.h"
// These need windows.h first.
#include <aclapi.h>
#include <sddl.h>

#include <set>

#include "logchute/queue.h"
#include "shared/platform/refusals.h"

namespace logchute::platform {
namespace {

constexpr const wchar_t* everyone = L"S-1-1-0";
// Besides: anonymous, interactive and authenticated users, and the local Users and Guests.
constexpr const wchar_t* crowds[] = {everyone,    L"S-1-5-7",      L"S-1-5-4",
                                     L"S-1-5-11", L"S-1-5-32-545", L"S-1-5-32-546"};

std::wstring text_of(PSID identifier) {
  wchar_t* text = nullptr;
  if (!::ConvertSidToStringSidW(identifier, &text)) fail("cannot identify a user or a group");
  return local_ptr<wchar_t>(text).get();
}

std::wstring this_user() {
  HANDLE token = nullptr;
  if (!::OpenProcessToken(::GetCurrentProcess(), TOKEN_QUERY, &token)) {
    fail("cannot identify this user");
  }
  const unique_handle closer(token);
  struct {
    TOKEN_USER head;
    BYTE identifier[SECURITY_MAX_SID_SIZE];
  } user{};
  if (DWORD size = 0; !::GetTokenInformation(token, TokenUser, &user, sizeof user, &size)) {
    fail("cannot identify this user");
  }
  return text_of(user.head.User.Sid);
}

std::wstring group_id(const std::string& group) {
  const std::wstring name = widen(group);
  if (PSID parsed = nullptr;
      group.starts_with("S-1-") && ::ConvertStringSidToSidW(name.c_str(), &parsed)) {
    return text_of(local_ptr<void>(parsed).get());
  }
  alignas(SID) BYTE identifier[SECURITY_MAX_SID_SIZE];
  DWORD identifier_size = sizeof identifier;
  wchar_t domain[MAX_PATH];
  DWORD domain_size = MAX_PATH;
  SID_NAME_USE kind{};
  if (!::LookupAccountNameW(nullptr, name.c_str(), identifier, &identifier_size, domain,
                            &domain_size, &kind)) {
    throw error("there is no group \"" + group + "\"; give the name or SID of one that exists");
  }
  return text_of(identifier);
}

// Those whom the list lets read or write the file's bytes. No list at all lets everyone.
std::set<std::wstring> admitted_by(ACL* list) {
  if (list == nullptr) return {everyone};
  constexpr ACCESS_MASK data =
      FILE_READ_DATA | FILE_WRITE_DATA | GENERIC_READ | GENERIC_WRITE | GENERIC_ALL;
  std::set<std::wstring> admitted;
  void* entry = nullptr;
  for (DWORD index = 0; index < list->AceCount && ::GetAce(list, index, &entry); ++index) {
    auto* rule = static_cast<ACCESS_ALLOWED_ACE*>(entry);
    if (rule->Header.AceType == ACCESS_ALLOWED_ACE_TYPE && (rule->Mask & data) != 0) {
      admitted.insert(text_of(&rule->SidStart));
    }
  }
  return admitted;
}

}  // namespace

access_rules::access_rules(const std::wstring& rules) {
  if (!::ConvertStringSecurityDescriptorToSecurityDescriptorW(
          rules.c_str(), SDDL_REVISION_1, &attributes_.lpSecurityDescriptor, nullptr)) {
    fail("cannot make an access list for the queue");
  }
  descriptor_.reset(attributes_.lpSecurityDescriptor);
}

// The owner is named, since an elevated process would give the file to the Administrators.
// P keeps out the folder's rules. The group may read, write and delete.
access_rules access_rules::private_file(const std::string& group) {
  const std::wstring user = this_user();
  std::wstring rules = L"O:" + user + L"D:P(A;;FA;;;" + user + L')';
  if (!group.empty()) rules += L"(A;;FRFWSD;;;" + group_id(group) + L')';
  return access_rules(rules);
}

void file::check_private(const std::string& path, const std::string& group) const {
  PSID owner = nullptr;
  ACL* list = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  const DWORD code = ::GetSecurityInfo(handle_of(*this), SE_FILE_OBJECT,
                                       OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION,
                                       &owner, nullptr, &list, nullptr, &descriptor);
  if (code != ERROR_SUCCESS) fail("cannot read the access list of ", path, code);
  const local_ptr<void> storage(descriptor);

  std::set<std::wstring> admitted = admitted_by(list);
  const bool in_group = !group.empty() && admitted.erase(group_id(group)) != 0;
  const std::wstring owner_id = owner != nullptr ? text_of(owner) : everyone;
  if (owner_id != this_user() && !in_group) refuse_stranger(path, narrow(owner_id));
  for (const wchar_t* crowd : crowds) {
    if (!admitted.contains(crowd)) continue;
    throw error(path + " is open to all users; if it is a queue that you trust, close it with " +
                "icacls /remove *" + narrow(crowd));
  }
  if (!group.empty() && !in_group) {
    throw error(path + " was made without access for group " + group +
                "; grant it with icacls, or remove it and start again");
  }
}

}  // namespace logchute::platform
