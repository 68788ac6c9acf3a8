// Sets and checks who may use a queue on Windows. Users and groups are compared by the text of
// their security identifiers.
#include "shared/platform/win32.h"
// These headers must be included after windows.h.
#include <aclapi.h>
#include <sddl.h>

#include <set>

#include "logchute/queue.h"
#include "shared/platform/refusals.h"

namespace logchute::platform {
namespace {

constexpr const wchar_t* everyone = L"S-1-1-0";
constexpr const wchar_t* local_system = L"S-1-5-18";
// The groups that make a file public: everyone, anonymous, interactive and authenticated users, and
// the local Users and Guests.
constexpr const wchar_t* public_groups[] = {everyone,    L"S-1-5-7",      L"S-1-5-4",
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

// Returns the users and groups that `list` allows to read or write the file. A null `list` allows
// everyone.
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

struct file_users {
  std::wstring owner;
  std::set<std::wstring> admitted;
};

file_users users_of(HANDLE open, const std::string& path) {
  PSID owner = nullptr;
  ACL* list = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  const DWORD code = ::GetSecurityInfo(open, SE_FILE_OBJECT,
                                       OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION,
                                       &owner, nullptr, &list, nullptr, &descriptor);
  if (code != ERROR_SUCCESS) fail("cannot read the access list of ", path, code);
  const local_ptr<void> storage(descriptor);
  return {owner != nullptr ? text_of(owner) : everyone, admitted_by(list)};
}

unique_handle open_access_list(const std::wstring& path) {
  return own(::CreateFileW(path.c_str(), READ_CONTROL, share_all, nullptr, OPEN_EXISTING,
                           FILE_FLAG_OPEN_REPARSE_POINT, nullptr));
}

// Returns SDDL rules that admit only this user. The rules name the owner, because an elevated
// process would otherwise make the Administrators group the owner. The flag P stops the folder's
// rules from being inherited.
std::wstring ours_alone(const std::wstring& inheritance = L"") {
  const std::wstring user = this_user();
  return L"O:" + user + L"D:P(A;" + inheritance + L";FA;;;" + user + L')';
}

}  // namespace

access_rules::access_rules(const std::wstring& rules) {
  if (!::ConvertStringSecurityDescriptorToSecurityDescriptorW(
          rules.c_str(), SDDL_REVISION_1, &attributes_.lpSecurityDescriptor, nullptr)) {
    fail("cannot make an access list");
  }
  descriptor_.reset(attributes_.lpSecurityDescriptor);
}

// The group may read, write and delete.
access_rules access_rules::private_file(const std::string& group) {
  std::wstring rules = ours_alone();
  if (!group.empty()) rules += L"(A;;FRFWSD;;;" + group_id(group) + L')';
  return access_rules(rules);
}

access_rules access_rules::private_folder() { return access_rules(ours_alone(L"OICI")); }

access_rules access_rules::private_event() {
  return access_rules(L"D:(A;;GA;;;" + this_user() + L")(A;;GA;;;BA)(A;;GA;;;SY)");
}

// The queue's users may also delete the file, since any of them may run the next collector.
access_rules access_rules::for_users_of(const std::string& queue_path,
                                        const std::vector<std::string>& groups) {
  std::wstring rules = ours_alone();
  if (const unique_handle queue = open_access_list(long_path(queue_path))) {
    for (const std::wstring& user : users_of(queue.get(), queue_path).admitted) {
      rules += L"(A;;FRSD;;;" + user + L')';
    }
  }
  for (const std::string& group : groups) {
    if (!group.empty()) rules += L"(A;;FR;;;" + group_id(group) + L')';
  }
  return access_rules(rules);
}

// Throws if the owner of `open` is a user who may not use the queue. Windows does not say which
// groups a file's owner is in. So this check passes if the queue is shared or cannot be inspected.
// In those cases, only the folder's access rules keep other users out.
void check_made_by_user_of(const std::string& queue_path, HANDLE open, const std::string& path) {
  const std::wstring maker = users_of(open, path).owner;
  if (maker == this_user() || maker == local_system) return;
  const std::wstring name = long_path(queue_path);
  if (const unique_handle queue = open_access_list(name)) {
    file_users users = users_of(queue.get(), queue_path);
    users.admitted.erase(users.owner);
    if (maker == users.owner || !users.admitted.empty()) return;
  } else if (::GetLastError() == ERROR_ACCESS_DENIED) {
    return;
  }
  throw error(path + " is served by user " + narrow(maker) +
              ", who may not use the queue; have it removed");
}

void file::check_private(const std::string& path, const std::string& group) const {
  auto [owner_id, admitted] = users_of(handle_of(*this), path);
  const bool in_group = !group.empty() && admitted.erase(group_id(group)) != 0;
  if (owner_id != this_user() && !in_group) refuse_stranger(path, narrow(owner_id));
  for (const wchar_t* wide_group : public_groups) {
    if (!admitted.contains(wide_group)) continue;
    throw error(path + " is open to all users; if it is a queue that you trust, close it with " +
                "icacls /remove *" + narrow(wide_group));
  }
  if (!group.empty() && !in_group) {
    throw error(path + " was made without access for group " + group +
                "; grant it with icacls, or remove it and start again");
  }
}

}  // namespace logchute::platform
