heat_template_version: wallaby
resources:
  server:
    type: OS::Nova::Server
    properties:
      admin_pass: $literal: and more
