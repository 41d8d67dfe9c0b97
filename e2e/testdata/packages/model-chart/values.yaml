{version: a, db: true, files: true, web: web, pre: tool, post: tool}
