// Uses the queue without any logging: it sends requests and replies over a pair of queues.
//
//   request_reply serve NAME &
//   request_reply ask NAME "some words" "some more" quit
//
// The server and the client may start in either order. If the server is killed, the next server
// gets the requests that were not finished.
#include <logchute/queue.h>

#include <iostream>
#include <string>
#include <vector>

namespace {

// Replies with each request backwards, until it is asked to quit.
int serve(const std::string& name) {
  logchute::reader requests(name + "-requests");
  logchute::writer replies(name + "-replies");
  while (const auto request = requests.read()) {
    if (request->lost != 0) continue;
    replies.write(std::string(request->data.rbegin(), request->data.rend()));
    if (request->data == "quit") break;
  }
  return 0;
}

int ask(const std::string& name, const std::vector<std::string>& questions) {
  logchute::writer requests(name + "-requests");
  logchute::reader replies(name + "-replies");
  for (const std::string& question : questions) {
    const auto reply =
        requests.write(question) ? replies.read(std::chrono::minutes(1)) : std::nullopt;
    if (!reply) throw logchute::error("no reply; is the server running?");
    std::cout << question << " -> " << reply->data << '\n';
  }
  return 0;
}

}  // namespace

int main(int count, char** arguments) try {
  const std::vector<std::string> words(arguments + 1, arguments + count);
  if (words.size() == 2 && words[0] == "serve") return serve(words[1]);
  if (words.size() > 2 && words[0] == "ask") return ask(words[1], {words.begin() + 2, words.end()});
  std::cerr << "usage: request_reply serve NAME | ask NAME REQUEST...\n";
  return 2;
} catch (const logchute::error& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
