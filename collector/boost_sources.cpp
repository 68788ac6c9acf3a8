// Boost.JSON and Boost.URL, compiled here so that only Boost's headers are needed on any platform.
#include <boost/json/src.hpp>
#include <boost/url/src.hpp>
