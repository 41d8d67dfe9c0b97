apiVersion: hull/v1
name: web
version: 1.0.0
description: One page, served by nginx
