"""What knows resources: sending a request of the mapping, finding an object, pages and polling."""
