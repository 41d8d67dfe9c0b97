{version: a, db: true, files: true, traded: false, web: web, pre: tool, post: tool}
