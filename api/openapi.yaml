openapi: 3.0.3
info:
  title: podsvc
  version: v1
  license:
    name: MIT
  description: |
    podsvc starts and stops an app's pods on Kubernetes, and reports how that went.

    Whatever changes the cluster is a **job**. Starting one answers 202 as soon as the job is
    stored. Poll the job, or send `Prefer: wait=60` to get its verdict in one call. A deploy that
    fails is a job with `status: failed` and an `error`, never an HTTP error.

    **Errors** are RFC 9457 problems. A 422 lists every invalid field and parameter at once, unknown
    ones included, and a refused request changes nothing.

    **Requests** are read as people write them: any or no `Content-Type`, `null` for an absent field,
    `"3"` for 3. The schemas give the plain form. A body may hold 256 KiB. An empty filter or cursor
    counts as absent.

    **Responses** may gain fields, and a job's `kind`, `stage` and `reason` may gain values. Each
    response has an `X-Request-Id` header that matches podsvc's log. Send your own (up to 64 letters,
    digits, `.`, `_` and `-`) and podsvc uses that.

    **Callers** send a bearer token, unless podsvc runs with `--auth none`. Under `--auth kubernetes` a
    caller can do only what the cluster would let it do directly, and a 403 names the rights that it lacks.
security:
  - bearerToken: []
  - {}
servers:
  - url: /
tags:
  - name: apps
    description: Deploy, scale, restart and remove an app's process types, and run its commands. The namespace is the app.
  - name: pods
    description: The pods that carry podsvc's `heritage` label. No others can be seen or touched.
  - name: jobs
    description: Follow what was started.
  - name: service
    description: The state of podsvc itself.

paths:
  /v1/namespaces/{namespace}/deploy:
    parameters:
      - $ref: '#/components/parameters/Namespace'
    post:
      operationId: deploy
      tags: [apps]
      summary: Roll out a release of one process type
      description: |
        Writes the env Secret and the Deployment `<namespace>-<app_type>`. The job succeeds when all
        new pods are ready and the older ones are terminating or gone. Jobs that change the same
        process type take turns, in the order in which they were accepted.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/Prefer'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Workload'}
            example:
              image: registry.example.com/shop:v7
              version: v7
              app_type: web
              replicas: 3
              envs: {PORT: '8000'}
              memory: 256M/512M
              healthcheck:
                readinessProbe:
                  httpGet: {path: /healthz}
                  initialDelaySeconds: 2
      responses:
        '202': {$ref: '#/components/responses/Accepted'}
        '400': {$ref: '#/components/responses/Malformed'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '408': {$ref: '#/components/responses/TooSlow'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/Full'}
        '500': {$ref: '#/components/responses/Fault'}
        '502': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/namespaces/{namespace}/releases:
    parameters:
      - $ref: '#/components/parameters/Namespace'
    post:
      operationId: release
      tags: [apps]
      summary: Release one version of the whole app
      description: |
        One job checks the release by a dry run, runs its release command, tries a few new pods beside all
        the old ones, rolls out all its process types at the same time, and watches them. If any step fails, every
        type is restored. It takes its turn against every job that changes one of the app's process types.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/Prefer'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Release'}
            example:
              version: v8
              image: registry.example.com/shop:v8
              envs: {PORT: '8000'}
              release_summary: add coupons
              release_command: {args: [./manage.py, migrate]}
              canary: {pods: 1, seconds: 60}
              verify_command: {command: [sh, -c, 'curl --fail http://$PODSVC_NEW_WEB:8000/checkout']}
              processes:
                web: {args: [./serve], routable: true}
                worker: {args: [./work], memory: 1G}
      responses:
        '202': {$ref: '#/components/responses/Accepted'}
        '400': {$ref: '#/components/responses/Malformed'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '408': {$ref: '#/components/responses/TooSlow'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/Full'}
        '500': {$ref: '#/components/responses/Fault'}
        '502': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
    get:
      operationId: listReleases
      tags: [apps]
      summary: List the releases that a rollback can go back to
      responses:
        '200':
          description: The last releases that succeeded, newest first.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ReleaseList'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '409': {$ref: '#/components/responses/Unreadable'}
        '422': {$ref: '#/components/responses/Invalid'}
        '500': {$ref: '#/components/responses/Fault'}
        '502': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/namespaces/{namespace}/releases/{version}:
    parameters:
      - $ref: '#/components/parameters/Namespace'
      - $ref: '#/components/parameters/Version'
    get:
      operationId: getRelease
      tags: [apps]
      summary: Read a release back
      responses:
        '200':
          description: Its entry in the history, and the release as it was made.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ReleaseDetails'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Unreadable'}
        '422': {$ref: '#/components/responses/Invalid'}
        '500': {$ref: '#/components/responses/Fault'}
        '502': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/namespaces/{namespace}/releases/{version}/diff:
    parameters:
      - $ref: '#/components/parameters/Namespace'
      - $ref: '#/components/parameters/Version'
    get:
      operationId: getDiff
      tags: [apps]
      summary: Say what a release changed
      parameters:
        - name: from
          in: query
          description: The version to compare it with. The default is the entry that was made before it, or nothing for the oldest.
          schema: {type: string}
          example: v3
      responses:
        '200':
          description: The changes. No variable's value is among them.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Diff'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Unreadable'}
        '422': {$ref: '#/components/responses/Invalid'}
        '500': {$ref: '#/components/responses/Fault'}
        '502': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/namespaces/{namespace}/plan:
    parameters:
      - $ref: '#/components/parameters/Namespace'
    post:
      operationId: plan
      tags: [apps]
      summary: Say what a release would do now
      description: Takes a release's body and rights, and writes nothing. It starts no pod, so it does not see whether a tag has moved.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Release'}
            example: {base: current, image: 'registry.example.com/shop:v9'}
      responses:
        '200':
          description: What would change, and what would keep the release from starting.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Plan'}
        '400': {$ref: '#/components/responses/Malformed'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '408': {$ref: '#/components/responses/TooSlow'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/Full'}
        '500': {$ref: '#/components/responses/Fault'}
        '502': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/namespaces/{namespace}/config:
    parameters:
      - $ref: '#/components/parameters/Namespace'
    post:
      operationId: changeConfig
      tags: [apps]
      summary: Set or unset variables that outlive releases
      description: |
        Releases the current release again under a new version, with the new config and no release command. If that fails,
        the config is as before. With no release yet, the job only stores the config. It takes a release's rights.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/Prefer'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ConfigChange'}
            example: {set: {DATABASE_URL: 'postgres://db/shop'}, unset: [DEBUG]}
      responses:
        '202': {$ref: '#/components/responses/Accepted'}
        '400': {$ref: '#/components/responses/Malformed'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '408': {$ref: '#/components/responses/TooSlow'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/Full'}
        '500': {$ref: '#/components/responses/Fault'}
        '502': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
    get:
      operationId: getConfig
      tags: [apps]
      summary: List the names of the app's variables
      responses:
        '200':
          description: The names in the config and in the current release. Never a value.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Config'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '409': {$ref: '#/components/responses/Unreadable'}
        '422': {$ref: '#/components/responses/Invalid'}
        '500': {$ref: '#/components/responses/Fault'}
        '502': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/namespaces/{namespace}/rollback:
    parameters:
      - $ref: '#/components/parameters/Namespace'
    post:
      operationId: rollback
      tags: [apps]
      summary: Go back to an earlier release
      description: Rolls out a release of the history again, with the builds that it ran, its envs and its config, the present replica counts, no commands and no canary.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/Prefer'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Rollback'}
            example: {to: v7}
      responses:
        '202': {$ref: '#/components/responses/Accepted'}
        '400': {$ref: '#/components/responses/Malformed'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '408': {$ref: '#/components/responses/TooSlow'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/Full'}
        '500': {$ref: '#/components/responses/Fault'}
        '502': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/namespaces/{namespace}/scale:
    parameters:
      - $ref: '#/components/parameters/Namespace'
    post:
      operationId: scale
      tags: [apps]
      summary: Change a process type's count of pods
      description: |
        Up, the job succeeds when all pods are ready; down, when the surplus ones are gone. A failed
        scale is not reverted. An absent type fails as `NotFound`, unless `replicas` is 0.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/Prefer'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Scaling'}
            example: {app_type: web, replicas: 5}
      responses:
        '202': {$ref: '#/components/responses/Accepted'}
        '400': {$ref: '#/components/responses/Malformed'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '408': {$ref: '#/components/responses/TooSlow'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/Full'}
        '500': {$ref: '#/components/responses/Fault'}
        '502': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/namespaces/{namespace}/restart:
    parameters:
      - $ref: '#/components/parameters/Namespace'
    post:
      operationId: restart
      tags: [apps]
      summary: Replace a process type's pods
      description: |
        No old pod stops before a new one is ready, unless the type's `strategy` is `recreate`. A failed restart is not reverted.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/Prefer'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Restart'}
            example: {app_type: web}
      responses:
        '202': {$ref: '#/components/responses/Accepted'}
        '400': {$ref: '#/components/responses/Malformed'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '408': {$ref: '#/components/responses/TooSlow'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/Full'}
        '500': {$ref: '#/components/responses/Fault'}
        '502': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/namespaces/{namespace}/run:
    parameters:
      - $ref: '#/components/parameters/Namespace'
    post:
      operationId: run
      tags: [apps]
      summary: Run a one-off command
      description: |
        Starts the command at most once, in a pod of its own, and removes the pod afterwards. The job
        succeeds if it exits with 0. `result.exit_code` and the job's output tell the rest.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/Prefer'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Workload'}
            example: {image: 'registry.example.com/shop:v7', version: v7, app_type: run, command: [./manage.py, migrate]}
      responses:
        '202': {$ref: '#/components/responses/Accepted'}
        '400': {$ref: '#/components/responses/Malformed'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '408': {$ref: '#/components/responses/TooSlow'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/Full'}
        '500': {$ref: '#/components/responses/Fault'}
        '502': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/namespaces/{namespace}/wait:
    parameters:
      - $ref: '#/components/parameters/Namespace'
    post:
      operationId: waitForPods
      tags: [apps]
      summary: Wait for pods that someone else changes
      description: |
        Changes nothing. It fails early when too many of the pods are hopeless for the wait to be met.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/Prefer'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/PodWait'}
            example: {for: ready, labels: {type: web, version: v7}, desired: 3}
      responses:
        '202': {$ref: '#/components/responses/Accepted'}
        '400': {$ref: '#/components/responses/Malformed'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '408': {$ref: '#/components/responses/TooSlow'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/Full'}
        '500': {$ref: '#/components/responses/Fault'}
        '502': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/namespaces/{namespace}/terminate:
    parameters:
      - $ref: '#/components/parameters/Namespace'
    post:
      operationId: terminate
      tags: [apps]
      summary: Remove a process type, or the whole app
      description: |
        Removes Deployments and pods, and with `all` the env Secrets of their versions too. The job
        succeeds when they are gone. Having nothing to remove is a success.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/Prefer'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Termination'}
            examples:
              type:
                summary: One process type
                value: {app_type: web}
              app:
                summary: The whole app
                value: {all: true}
      responses:
        '202': {$ref: '#/components/responses/Accepted'}
        '400': {$ref: '#/components/responses/Malformed'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '408': {$ref: '#/components/responses/TooSlow'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/Full'}
        '500': {$ref: '#/components/responses/Fault'}
        '502': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/namespaces/{namespace}/render:
    parameters:
      - $ref: '#/components/parameters/Namespace'
    post:
      operationId: render
      tags: [apps]
      summary: Show the manifests that a request would write
      description: Changes nothing and never calls the cluster, except to check the caller under `--auth kubernetes`.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Workload'}
            example: {image: 'registry.example.com/shop:v7', version: v7, app_type: web}
      responses:
        '200':
          description: The manifests, less the marks that tie an object to its job.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Manifests'}
        '400': {$ref: '#/components/responses/Malformed'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '408': {$ref: '#/components/responses/TooSlow'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '500': {$ref: '#/components/responses/Fault'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/apps:
    get:
      operationId: listApps
      tags: [apps]
      summary: List the apps and their health
      description: |
        By name, the apps that have a process type and in which the caller may list pods. It answers from
        podsvc's cache alone, so a problem has no evidence, and a cause that only events tell shows late.
      parameters:
        - name: health
          in: query
          description: Only apps with one of these. Repeat the parameter, or use commas.
          schema:
            type: array
            items: {$ref: '#/components/schemas/Health'}
          example: [degraded, down]
        - name: limit
          in: query
          description: The most apps on a page; 0 stands for the default.
          schema: {type: integer, minimum: 0, maximum: 500, default: 50}
        - name: cursor
          in: query
          description: The `next_cursor` of the page before.
          schema: {type: string}
      responses:
        '200':
          description: One page of apps.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/AppList'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '422': {$ref: '#/components/responses/Invalid'}
        '500': {$ref: '#/components/responses/Fault'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/namespaces/{namespace}/status:
    parameters:
      - $ref: '#/components/parameters/Namespace'
    get:
      operationId: getStatus
      tags: [apps]
      summary: Say what is running, and why it is unwell
      description: |
        It judges the pods by the rules that jobs use. For a process that is not healthy it reads one pod's
        events and log, and callers share those for 5 s. It gives 404 if podsvc can tell that the namespace does not exist.
      responses:
        '200':
          description: The app.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/AppStatus'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '422': {$ref: '#/components/responses/Invalid'}
        '500': {$ref: '#/components/responses/Fault'}
        '502': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/namespaces/{namespace}/logs:
    parameters:
      - $ref: '#/components/parameters/Namespace'
    get:
      operationId: getAppLog
      tags: [apps]
      summary: Read or follow what all of an app's pods print
      description: |
        Each line stands behind its pod's name and a space, and one of over 64 KiB is split into several. Without
        `follow`, the lines are in order of time. At most 100 pods are read, and each counts as an open stream. A line
        that starts with `[podsvc:` says what is left out, such as the log of a pod whose node does not answer.
        While a followed log is silent, a caller that accepts gzip is sent empty blocks every 15 s, and any other the
        line `[podsvc: no new lines]`, so that no proxy closes it.
      parameters:
        - name: app_type
          in: query
          description: Only the pods of this process type.
          schema: {type: string}
          example: web
        - name: follow
          in: query
          description: Keep sending new lines, also of new pods and after restarts, until podsvc shuts down.
          schema: {type: boolean, default: false}
        - name: previous
          in: query
          description: Read what each pod that has restarted printed before that. It cannot be followed.
          schema: {type: boolean, default: false}
        - name: tail
          in: query
          description: Only this many of each pod's last lines.
          schema: {type: integer, format: int64, minimum: 0}
          x-go-type-skip-optional-pointer: false
          example: 100
        - name: since
          in: query
          description: Only newer lines. Give seconds (`90`), a duration (`1h30m`) or an RFC 3339 time.
          schema: {type: string}
          example: 15m
        - name: timestamps
          in: query
          description: Put each line's time behind its pod's name.
          schema: {type: boolean, default: false}
      responses:
        '200':
          description: The log.
          content:
            text/plain:
              schema: {type: string}
              example: |
                shop-web-6d4b9c7f5-x2k8q listening on :8000
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/Full'}
        '500': {$ref: '#/components/responses/Fault'}
        '502': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/namespaces/{namespace}/pods:
    parameters:
      - $ref: '#/components/parameters/Namespace'
    get:
      operationId: listPods
      tags: [pods]
      summary: List an app's pods
      description: Answers from podsvc's cache, sorted by name. A pod must match every filter.
      parameters:
        - name: app_type
          in: query
          description: Only pods of this process type.
          schema: {type: string}
          example: web
        - name: version
          in: query
          description: Only pods of this release.
          schema: {type: string}
          example: v7
        - name: selector
          in: query
          description: A label selector, in Kubernetes' syntax.
          schema: {type: string}
          example: type in (web,worker)
        - $ref: '#/components/parameters/Raw'
      responses:
        '200':
          description: The pods. With `raw`, whole Kubernetes objects.
          content:
            application/json:
              schema:
                x-go-type: PodList
                anyOf:
                  - $ref: '#/components/schemas/PodList'
                  - $ref: '#/components/schemas/KubernetesPodList'
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '422': {$ref: '#/components/responses/Invalid'}
        '500': {$ref: '#/components/responses/Fault'}
        '502': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
    post:
      operationId: createPod
      tags: [pods]
      summary: Start one bare pod
      description: |
        Creates the pod called `name`, which this route requires. The job succeeds when the pod is
        ready, or has finished with exit code 0.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/Prefer'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Workload'}
            example:
              name: shop-console
              image: registry.example.com/shop:v7
              version: v7
              app_type: console
              command: [sleep, '3600']
      responses:
        '202': {$ref: '#/components/responses/Accepted'}
        '400': {$ref: '#/components/responses/Malformed'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '408': {$ref: '#/components/responses/TooSlow'}
        '413': {$ref: '#/components/responses/TooLarge'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/Full'}
        '500': {$ref: '#/components/responses/Fault'}
        '502': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/namespaces/{namespace}/pods/{name}:
    parameters:
      - $ref: '#/components/parameters/Namespace'
      - $ref: '#/components/parameters/PodName'
    get:
      operationId: getPod
      tags: [pods]
      summary: Read one pod
      description: Answers from podsvc's cache. The evidence of a problem is read from the cluster.
      parameters:
        - $ref: '#/components/parameters/Raw'
      responses:
        '200':
          description: The pod. With `raw`, the whole Kubernetes object.
          content:
            application/json:
              schema:
                x-go-type: Pod
                anyOf:
                  - $ref: '#/components/schemas/Pod'
                  - $ref: '#/components/schemas/KubernetesPod'
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '422': {$ref: '#/components/responses/Invalid'}
        '500': {$ref: '#/components/responses/Fault'}
        '502': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}
    delete:
      operationId: deletePod
      tags: [pods]
      summary: Remove one pod
      description: |
        Starts a `terminate` job, which succeeds when this very pod is gone. A later pod of the same
        name is left alone. If the pod belongs to a Deployment, Kubernetes replaces it. A repeat
        with the same `Idempotency-Key` and pod name gets the first job, even once the pod is gone.
      parameters:
        - name: ignore_stuck
          in: query
          description: Count a pod that outlives its grace period by 10 s as gone.
          schema: {type: boolean, default: false}
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/Prefer'
        - $ref: '#/components/parameters/IdempotencyKey'
      responses:
        '202': {$ref: '#/components/responses/Accepted'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/Full'}
        '500': {$ref: '#/components/responses/Fault'}
        '502': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/namespaces/{namespace}/pods/{name}/events:
    parameters:
      - $ref: '#/components/parameters/Namespace'
      - $ref: '#/components/parameters/PodName'
    get:
      operationId: listPodEvents
      tags: [pods]
      summary: List a pod's events
      description: Oldest first. The events of an earlier pod of the same name are left out.
      responses:
        '200':
          description: The events that Kubernetes still keeps.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/EventList'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '422': {$ref: '#/components/responses/Invalid'}
        '500': {$ref: '#/components/responses/Fault'}
        '502': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/namespaces/{namespace}/pods/{name}/logs:
    parameters:
      - $ref: '#/components/parameters/Namespace'
      - $ref: '#/components/parameters/PodName'
    get:
      operationId: getPodLog
      tags: [pods]
      summary: Read or follow what a pod prints
      description: |
        The bytes are passed on as they are. If the log breaks off midway, so does the connection,
        so that a part is never taken for the whole. While a followed log is silent, a caller that accepts gzip is
        sent empty blocks every 15 s, so that no proxy closes it.
      parameters:
        - name: container
          in: query
          description: The container to read. The default is the app's.
          schema: {type: string}
          example: shop-web
        - name: follow
          in: query
          description: Keep sending new lines, until the container ends or podsvc shuts down.
          schema: {type: boolean, default: false}
        - name: previous
          in: query
          description: Read the run before the container's last restart.
          schema: {type: boolean, default: false}
        - name: tail
          in: query
          description: Only this many of the last lines.
          schema: {type: integer, format: int64, minimum: 0}
          x-go-type-skip-optional-pointer: false
          example: 100
        - name: since
          in: query
          description: Only newer lines. Give seconds (`90`), a duration (`1h30m`) or an RFC 3339 time.
          schema: {type: string}
          example: 15m
        - name: timestamps
          in: query
          description: Start each line with its time.
          schema: {type: boolean, default: false}
      responses:
        '200':
          description: The log.
          content:
            text/plain:
              schema: {type: string}
              example: |
                listening on :8000
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409':
          description: The container has not started, or has no previous run.
          content:
            application/problem+json:
              schema: {$ref: '#/components/schemas/Problem'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/Full'}
        '500': {$ref: '#/components/responses/Fault'}
        '502': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/jobs:
    get:
      operationId: listJobs
      tags: [jobs]
      summary: List jobs, or follow them all
      description: |
        Newest first, from the namespaces in which the caller may list pods. Here a job's `error.events`
        and `error.log_tail` are empty; read the job itself to get them.

        With `Accept: text/event-stream`, it sends a `job` event with each unfinished `Job`, and then one whenever a job is
        accepted, starts, changes its stage or ends. The filters hold, but not `limit`. An event may repeat. One that has only
        an `id` comes first, and after 15 s of silence.
      parameters:
        - name: namespace
          in: query
          description: Only jobs of this app. A stream of them needs the right to list pods there, and ends when that goes.
          schema: {type: string}
          example: shop
        - name: target
          in: query
          description: Only jobs on this process type or pod.
          schema: {type: string}
          example: web
        - name: kind
          in: query
          description: Only jobs of this kind.
          schema: {type: string}
          example: deploy
        - name: status
          in: query
          description: Only jobs with one of these statuses. Repeat the parameter, or use commas.
          schema:
            type: array
            items: {$ref: '#/components/schemas/JobStatus'}
          example: [queued, running]
        - name: limit
          in: query
          description: The most jobs on a page; 0 stands for the default.
          schema: {type: integer, minimum: 0, maximum: 500, default: 50}
        - name: cursor
          in: query
          description: The `next_cursor` of the page before.
          schema: {type: string}
        - name: Last-Event-ID
          in: header
          description: Resumes a stream of events, on any replica. No job's end that the filters let through is missed for as long as its record is kept.
          schema: {type: string}
      responses:
        '200':
          description: One page of jobs, or their stream.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/JobList'}
            text/event-stream: {}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/Full'}
        '500': {$ref: '#/components/responses/Fault'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/jobs/{id}:
    parameters:
      - $ref: '#/components/parameters/JobID'
    get:
      operationId: getJob
      tags: [jobs]
      summary: Read a job, or wait for its verdict
      description: |
        A finished job is kept for as long as `--job-ttl` says, 24 hours by default. If the store is full, its log and output
        may be dropped sooner, with the warning `DetailsDropped`, and a job with no `Idempotency-Key` may be removed.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/Prefer'
      responses:
        '200':
          description: The job as it stands.
          headers:
            Retry-After: {$ref: '#/components/headers/PollAfter'}
            Preference-Applied: {$ref: '#/components/headers/PreferenceApplied'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Job'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/Full'}
        '500': {$ref: '#/components/responses/Fault'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/jobs/{id}/logs:
    parameters:
      - $ref: '#/components/parameters/JobID'
    get:
      operationId: getJobLog
      tags: [jobs]
      summary: Read a job's log
      description: |
        The log says what the job awaits, what changed and how it ended. A numbered line is never
        changed or taken back. To follow it, pass each answer's `next` as `after` until `done`.

        Or stream it. With `Accept: text/event-stream`, each line is a server-sent event whose `id` is its
        `seq` and whose data is a `LogLine`. An event `waiting` comes every 10 s with a `message`, and an
        event `done` comes last with the job's `status`; close an `EventSource` then. With `follow`,
        the lines come as plain text. If a stream has to stop before the job ends, the connection is cut.
      parameters:
        - name: after
          in: query
          description: Only lines with a higher `seq`.
          schema: {type: integer, minimum: 0, default: 0}
          example: 2
        - name: follow
          in: query
          description: Send plain lines as they come, until the job finishes.
          schema: {type: boolean, default: false}
        - name: Last-Event-ID
          in: header
          description: Resumes a stream of events, in place of `after`.
          schema: {type: string}
      responses:
        '200':
          description: The lines after the cursor.
          headers:
            Retry-After: {$ref: '#/components/headers/PollAfter'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/JobLog'}
            text/event-stream: {}
            text/plain:
              schema: {type: string}
              example: |
                09:14:02 waiting up to 122s for 3 pods of shop-web v7 to be ready
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/Full'}
        '500': {$ref: '#/components/responses/Fault'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/jobs/{id}/output:
    parameters:
      - $ref: '#/components/parameters/JobID'
    get:
      operationId: getJobOutput
      tags: [jobs]
      summary: Read or follow what a run or a release's command prints
      description: |
        Standard output and standard error together, so far or in the end. Of more than 1 MB, the start
        and the end are kept, with a line between them that says so. A release has one output for each of its commands.
        Any other job gives 404. If the output was dropped to make room, one line says so in its place.
      parameters:
        - name: step
          in: query
          description: |
            Which of a release's commands to read. Naming a step that the job does not have gives 404, and one that is skipped has
            printed nothing. The default is the release command, or an empty output if there is none.
          schema: {type: string, enum: [release_command, verify_command], x-go-type: string}
          x-go-type-skip-optional-pointer: false
        - name: follow
          in: query
          description: |
            Send the output as it is printed, with no limit, until the command has ended; a release may go on.
            It waits for a command that has yet to start.
            If it has to stop sooner, the connection is cut. A proxy may hide that, so to be sure of the end,
            ask again with `offset` until the answer has `Podsvc-Output-Size`.
          schema: {type: boolean, default: false}
        - name: offset
          in: query
          description: With `follow`, leave out this many bytes. After a cut, pass the number that you have had.
          schema: {type: integer, minimum: 0, default: 0}
      responses:
        '200':
          description: The output. Once the command has ended, the answer is no stream, and has a `Content-Length`.
          headers:
            Podsvc-Output-Size:
              description: |
                Sent once the command has ended: how many bytes it printed in all, or `unknown` if podsvc may have
                missed some. If you have had another number, you lack a part.
              schema: {type: string}
            Podsvc-Output-Sha256:
              description: The SHA-256 of those bytes, in hexadecimal, if podsvc has it. It shows a gap that the size may hide.
              schema: {type: string}
          content:
            text/plain:
              schema: {type: string}
              example: |
                Applying shop.0042_orders... OK
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409':
          description: The pod's log cannot be read at this moment.
          content:
            application/problem+json:
              schema: {$ref: '#/components/schemas/Problem'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/Full'}
        '500': {$ref: '#/components/responses/Fault'}
        '502': {$ref: '#/components/responses/Refused'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/jobs/{id}/input:
    parameters:
      - $ref: '#/components/parameters/JobID'
    post:
      operationId: sendJobInput
      tags: [jobs]
      summary: Send a run its standard input
      description: |
        The command of a run with `stdin` reads this body, once it has started. The body is streamed, may be of
        any length and take as long as the run, and is never stored. Only the caller who has started the run may
        send it, once, and needs no right for that. If it breaks off after its first byte, the command is stopped,
        and the run fails as `Interrupted`.
      requestBody:
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
            example: |
              UPDATE orders SET paid = true WHERE id = 7;
      responses:
        '204':
          description: The command has all of it, or has ended without reading a short rest.
        '400':
          description: The body did not arrive whole.
          content:
            application/problem+json:
              schema: {$ref: '#/components/schemas/Problem'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409':
          description: An earlier request has sent the input, or the job takes none, or it has ended.
          content:
            application/problem+json:
              schema: {$ref: '#/components/schemas/Problem'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/Full'}
        '500': {$ref: '#/components/responses/Fault'}
        '502':
          description: podsvc could not pass the input on.
          content:
            application/problem+json:
              schema: {$ref: '#/components/schemas/Problem'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/jobs/{id}/attach:
    parameters:
      - $ref: '#/components/parameters/JobID'
    get:
      operationId: attachJob
      tags: [jobs]
      summary: Attach to a console
      description: |
        A WebSocket to the terminal of a run with `tty`. The command begins at the first attach, so that shows all
        of its first output. What it prints while no one is attached is not shown later. Only the caller who has
        started the run may attach, as often as it likes, and for as long as it has the rights that the run took.

        Binary messages are the terminal's bytes, both ways; send at most 32 KiB in one. The text message
        `{"rows": 40, "columns": 120}` gives the window a new size. podsvc pings every 10 s, and drops a
        connection on which three pings in a row go unanswered.

        | Close code | Means |
        |---|---|
        | 1000 | The command has ended, or will never start. The job has the verdict and the exit code. |
        | 1003, 1009 | A text message was no size, or a message was too large. |
        | 1014 | podsvc's own account lacks a right. |
        | any other, or none | Attach again: 1008 is for a token or a right that no longer holds, and 1012 for a shutdown. |
      parameters:
        - name: rows
          in: query
          description: The window's height. 0 stands for the default.
          schema: {type: integer, minimum: 0, maximum: 65535, default: 24}
        - name: columns
          in: query
          description: The window's width. 0 stands for the default.
          schema: {type: integer, minimum: 0, maximum: 65535, default: 80}
      responses:
        '101':
          description: The WebSocket is open. It is silent until the pod has started.
        '400':
          description: The WebSocket's handshake is wrong.
          content:
            text/plain:
              schema: {type: string}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409':
          description: The console has ended.
          content:
            application/problem+json:
              schema: {$ref: '#/components/schemas/Problem'}
        '422': {$ref: '#/components/responses/Invalid'}
        '426':
          description: The request does not ask for a WebSocket, or a proxy has dropped the headers that do.
          content:
            application/problem+json:
              schema: {$ref: '#/components/schemas/Problem'}
        '429': {$ref: '#/components/responses/Full'}
        '500': {$ref: '#/components/responses/Fault'}
        '502':
          description: podsvc's own account may not read or mark the pod.
          content:
            application/problem+json:
              schema: {$ref: '#/components/schemas/Problem'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /v1/jobs/{id}/cancel:
    parameters:
      - $ref: '#/components/parameters/JobID'
    post:
      operationId: cancelJob
      tags: [jobs]
      summary: Ask for a job to stop
      description: |
        A deploy is rolled back, and the pod of a run or a create is removed. Other jobs stop waiting,
        and what they have changed stays; the job's log says what that is. A job that reaches its verdict
        first keeps it. Canceling someone else's run or create also takes the right to delete pods.
      parameters:
        - $ref: '#/components/parameters/Wait'
        - $ref: '#/components/parameters/Prefer'
      responses:
        '202': {$ref: '#/components/responses/Accepted'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '403': {$ref: '#/components/responses/Forbidden'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409':
          description: The job has already finished.
          content:
            application/problem+json:
              schema: {$ref: '#/components/schemas/Problem'}
        '422': {$ref: '#/components/responses/Invalid'}
        '429': {$ref: '#/components/responses/Full'}
        '500': {$ref: '#/components/responses/Fault'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /healthz:
    get:
      operationId: getHealth
      tags: [service]
      security: []
      summary: Liveness
      description: Never depends on the cluster.
      responses:
        '200': {$ref: '#/components/responses/OK'}

  /readyz:
    get:
      operationId: getReadiness
      tags: [service]
      security: []
      summary: Readiness
      description: podsvc is ready once its caches are filled, leader or not, and until it is told to stop.
      responses:
        '200': {$ref: '#/components/responses/OK'}
        '503': {$ref: '#/components/responses/Unavailable'}

  /metrics:
    get:
      operationId: getMetrics
      tags: [service]
      security: []
      summary: Metrics for Prometheus
      description: Only the leader counts jobs, so a sum over all replicas is right.
      responses:
        '200':
          description: The metrics, in Prometheus' text format.
          content:
            text/plain:
              schema: {type: string}
              example: |
                podsvc_jobs_total{kind="deploy",reason="",status="succeeded"} 12

  /openapi.yaml:
    get:
      operationId: getOpenAPI
      tags: [service]
      security: []
      summary: This document
      description: It describes the release of podsvc that serves it.
      responses:
        '200':
          description: An OpenAPI 3.0.3 document.
          content:
            application/yaml: {}

  /docs:
    get:
      operationId: getDocs
      tags: [service]
      security: []
      summary: This document, for a browser
      description: The page can call the API, and loads nothing from anywhere but podsvc.
      responses:
        '200':
          description: The page.
          content:
            text/html: {}

  /docs/{file}:
    get:
      operationId: getDocsFile
      tags: [service]
      security: []
      summary: A file of that page
      description: Which files there are may change with any release.
      parameters:
        - {name: file, in: path, required: true, description: The file's name., schema: {type: string}, example: swagger-ui.css}
      responses:
        '200':
          description: A script, a style sheet or an icon.
        '404':
          description: There is no such file.

  /ui:
    get:
      operationId: getPage
      tags: [service]
      security: []
      summary: The page of all apps, for a browser
      description: It holds no data itself, and calls this API with the visitor's token.
      responses:
        '200':
          description: The page.
          content:
            text/html: {}

  /ui/apps/{app}:
    get:
      operationId: getAppPage
      tags: [service]
      security: []
      summary: The page of one app
      description: It holds no data itself, and calls this API with the visitor's token.
      parameters:
        - {name: app, in: path, required: true, description: The app's namespace., schema: {type: string}, example: shop}
      responses:
        '200':
          description: The page.
          content:
            text/html: {}

  /ui/jobs:
    get:
      operationId: getJobsPage
      tags: [service]
      security: []
      summary: The page of all jobs
      description: It holds no data itself, and calls this API with the visitor's token.
      responses:
        '200':
          description: The page.
          content:
            text/html: {}

  /ui/jobs/{job}:
    get:
      operationId: getJobPage
      tags: [service]
      security: []
      summary: The page of one job
      description: It holds no data itself, and calls this API with the visitor's token.
      parameters:
        - {name: job, in: path, required: true, description: The job's id., schema: {type: string}, example: 0193a5c2-7b1e-7c3d-9f20-5d6e8a41b7c9}
      responses:
        '200':
          description: The page.
          content:
            text/html: {}

  /ui/files/{file}:
    get:
      operationId: getPageFile
      tags: [service]
      security: []
      summary: A file of those pages
      description: Which files there are may change with any release.
      parameters:
        - {name: file, in: path, required: true, description: The file's name., schema: {type: string}, example: main.js}
      responses:
        '200':
          description: A script, a style sheet or an icon.
        '404':
          description: There is no such file.

components:
  securitySchemes:
    bearerToken:
      type: http
      scheme: bearer
      description: |
        Under `--auth kubernetes`, a token for audience `podsvc`, such as the output of
        `kubectl create token <account> --audience podsvc`. Under `--auth token`, a line of `--token-file`.
        Under `--auth owner`, the content of the file that a 401 names.

  parameters:
    Namespace:
      name: namespace
      in: path
      required: true
      description: The app's namespace.
      schema: {type: string, maxLength: 63}
      example: shop
    PodName:
      name: name
      in: path
      required: true
      description: The pod's name.
      schema: {type: string, maxLength: 253}
      example: shop-web-6d4b9c7f5-x2k8q
    Version:
      name: version
      in: path
      required: true
      description: A version in the app's history.
      schema: {type: string}
      example: v8
    JobID:
      name: id
      in: path
      required: true
      description: The job's id.
      schema: {type: string}
      example: 0193a5c2-7b1e-7c3d-9f20-5d6e8a41b7c9
    Wait:
      name: wait
      in: query
      description: |
        Hold the answer until the job finishes or this many seconds pass; more than 300 counts as 300.
        The status code stays the same, so look at the job's `status`. With `Prefer` too, the longer wait applies.
      schema: {type: integer, minimum: 0}
      example: 60
    Prefer:
      name: Prefer
      in: header
      description: '`wait=N` does what the `wait` parameter does. Other preferences are ignored (RFC 7240).'
      schema: {type: string}
      example: wait=60
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: |
        Makes the request safe to repeat, on any replica and until `--job-ttl` after its job has finished. The same
        request from the same caller in the same namespace gets the same job; another request with
        that key gets 422. Use up to 255 printable ASCII characters, such as a UUID. Empty counts as absent.
      schema: {type: string, maxLength: 255}
    Raw:
      name: raw
      in: query
      description: Give whole Kubernetes objects, read from the cluster instead of the cache.
      schema: {type: boolean, default: false}

  headers:
    PollAfter:
      description: Seconds until it is worth asking again. Sent while the job is unfinished.
      schema: {type: integer}
    RetryAfter:
      description: Seconds to wait before trying again.
      required: true
      schema: {type: integer}
    PreferenceApplied:
      description: The wait that applied, such as `wait=60`. Sent when one was asked for.
      schema: {type: string}

  responses:
    OK:
      description: All is well.
      content:
        text/plain:
          schema: {type: string}
          example: |
            ok
    Accepted:
      description: The job is stored. It has finished only if its `status` says so.
      headers:
        Location:
          description: The job's path.
          required: true
          schema: {type: string}
          example: /v1/jobs/0193a5c2-7b1e-7c3d-9f20-5d6e8a41b7c9
        Retry-After: {$ref: '#/components/headers/PollAfter'}
        Preference-Applied: {$ref: '#/components/headers/PreferenceApplied'}
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Job'}
    Malformed:
      description: The body is not JSON. The detail gives the line and column.
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
    Unauthorized:
      description: The token is missing, invalid, expired or for another audience.
      headers:
        WWW-Authenticate:
          description: The scheme to use.
          required: true
          schema: {type: string}
          example: Bearer realm="podsvc"
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
    Forbidden:
      description: |
        The caller lacks the rights that the detail names; or podsvc does not serve this namespace, as
        it never does `kube-*` or its own; or, under `--auth none` or `owner`, a web page may have sent the request.
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
    NotFound:
      description: There is no such pod, job or release, or none that podsvc may show to this caller.
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
    Unreadable:
      description: The app's history or its config is damaged, or of a newer format.
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
    TooSlow:
      description: The request took over 30 s to arrive.
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
    TooLarge:
      description: The body is larger than 256 KiB.
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
    Invalid:
      description: Fields or parameters are invalid, and `errors` names each.
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
    Full:
      description: podsvc has as many jobs, or as many open streams and held answers, as it may, and this namespace has its share of them. Nothing was done.
      headers:
        Retry-After: {$ref: '#/components/headers/RetryAfter'}
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
    Fault:
      description: A fault of podsvc's own. Its log has the cause, under the `request_id`.
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
    Refused:
      description: The cluster refused podsvc's own account. An operator must grant it the right.
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
    Unavailable:
      description: podsvc is starting or stopping, the cluster does not answer, the caller cannot be checked, or the request needs an upgrade of podsvc that is still under way.
      headers:
        Retry-After: {$ref: '#/components/headers/RetryAfter'}
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}

  schemas:
    Workload:
      description: |
        What to run, and how. The names are those of Deis Workflow's scheduler, so a Deis or Hephy
        controller can post what it has, except that its `entrypoint` and `command` are `command` and
        `args` here. No field can ask for host access or privilege. `image` and `version` are required,
        except in a run with `from`.
      allOf:
        - $ref: '#/components/schemas/Process'
        - type: object
          properties:
            version:
              description: The release. It becomes the `version` label and part of the env Secret's name.
              type: string
              example: v7
            app_type:
              description: The process type, which only a run may leave out. It becomes the `type` label; the container is `<namespace>-<app_type>`.
              type: string
              example: web
            name:
              description: The pod's name. Creating a pod requires it, a run may have one, and a deploy ignores it.
              type: string
            envs:
              description: |
                Environment variables. They go into the Secret `<namespace>-<version>-env`, and podsvc
                never shows their values. Numbers and booleans are taken as text.
              type: object
              additionalProperties: {type: string}
            release_summary:
              description: The change cause that `kubectl rollout history` shows.
              type: string
            rollback:
              description: If a deploy fails or is canceled, bring back the release before it. A failed first deploy is removed.
              type: boolean
              default: true
              x-go-type-skip-optional-pointer: false
            supersede:
              description: Cancel the jobs that are ahead of a deploy, instead of waiting for them.
              type: boolean
              default: false
            watch_seconds:
              description: |
                How long all of a deploy's new pods must stay up and ready, together, before its verdict. If it is
                left out, the deploy waits only for the first try of a new liveness probe. 0 skips that too.
              type: integer
              format: int32
              minimum: 0
            from:
              description: |
                For a run: the process type whose live template gives the image, envs, mounts, resources, placement
                and security settings. Other fields win over those, and `envs` and `volumes` add to them.
              type: string
              example: web
            meta: {$ref: '#/components/schemas/Meta'}
            stdin:
              description: |
                For a run: keep the command's standard input open for `POST /v1/jobs/{id}/input`. A request
                that differs only in this field replays an `Idempotency-Key`.
              type: boolean
              default: false
            tty:
              description: |
                For a run: make it a console, whose command has a terminal at `GET /v1/jobs/{id}/attach`. It needs
                `command`, and an image with `/bin/sh` and `stty`. `run_timeout` then defaults to 8 hours, and the pod's grace
                period to 5 s. It has no output and no log, and fails as `Interrupted` once no one has been
                attached for a minute.
              type: boolean
              default: false

    Process:
      description: |
        The fields that a Workload shares with one process type of a release, or with one of its commands. There, a
        field replaces the one at the top of the release whole.
      type: object
      properties:
        image:
          description: The container image.
          type: string
          example: registry.example.com/shop:v7
        replicas:
          description: How many pods a deploy runs. The default is the present count, or 1. An autoscaler's count is left alone, unless it is 0.
          type: integer
          format: int32
          minimum: 0
          maximum: 5000
          x-go-type-skip-optional-pointer: false
        command:
          description: Replaces the image's entrypoint. `$(NAME)` is replaced if NAME is in `envs`; all else arrives as sent.
          type: array
          items: {type: string}
        args:
          description: Replaces the image's arguments, and is read like `command`.
          type: array
          items: {type: string}
        memory: {$ref: '#/components/schemas/Resource'}
        cpu: {$ref: '#/components/schemas/Resource'}
        tags:
          description: Labels that the pod's node must have.
          type: object
          additionalProperties: {type: string}
        build_type:
          description: '`buildpack` adds the object store''s volume. Other values add nothing.'
          type: string
        healthcheck: {$ref: '#/components/schemas/Healthcheck'}
        routable:
          description: Adds the default readiness probe, unless `healthcheck` has one.
          type: boolean
          default: false
        image_pull_policy:
          description: When the node pulls the image.
          type: string
          enum: [Always, IfNotPresent, Never]
          x-go-type: string
        image_pull_secret_name:
          description: The Secret that holds the registry's credentials.
          type: string
        restartPolicy:
          description: Whether a bare pod's container starts again when it ends. A deploy's always does.
          type: string
          enum: [Always, OnFailure, Never]
          x-go-type: string
        pod_termination_grace_period_seconds:
          description: How long a pod has between SIGTERM and SIGKILL.
          type: integer
          format: int64
          minimum: 0
          default: 30
          x-go-type-skip-optional-pointer: false
        drain_seconds:
          description: |
            How long a pod that is to stop goes on serving before its SIGTERM, while the routers let go of it. It is added to
            the grace period. The default is 5, or a sixth of the grace period if that is less, for a process that is `routable`
            or has a readiness probe over the network. Otherwise it is 0, and so it must be with `lifecycle_pre_stop`.
            Bare pods, runs and a release's commands do not drain.
          type: integer
          format: int32
          minimum: 0
          maximum: 3600
          x-go-type-skip-optional-pointer: false
        pod_termination_grace_period_each:
          description: The same by process type. An entry for `app_type` comes first.
          type: object
          additionalProperties: {type: integer, format: int64, minimum: 0}
        lifecycle_post_start:
          description: By process type, a script that `/bin/bash -c` runs once the container has started.
          type: object
          additionalProperties: {type: string}
        lifecycle_pre_stop:
          description: By process type, a script that `/bin/bash -c` runs before the container is stopped.
          type: object
          additionalProperties: {type: string}
        shared_env_keys:
          description: |
            Lets names such as `no_proxy` and `NO_PROXY` share one key of the env Secret, as Deis does. They must then have
            the same value. It is for a controller that writes that Secret too.
          type: boolean
          default: false
        set_pod_ip:
          description: Adds the variable `POD_IP`.
          type: boolean
          default: false
        deploy_timeout:
          description: |
            Seconds that the pods have to get ready. The deadline adds the probes' initial delay (50 s
            for a probe that states none), a startup probe's budget and `min_ready_seconds`, and
            allows that much for each batch. The job's log shows the sum.
          type: integer
          format: int32
          minimum: 1
          default: 120
        strategy:
          description: |
            `rolling` stops an old pod only once a new one is ready. With `recreate`, all old pods are gone before a new one starts,
            in a restart and a restore too. That is for what must never run twice, or holds a volume that only one pod can mount.
          type: string
          enum: [rolling, recreate]
          default: rolling
          x-go-type: string
        deploy_batches:
          description: How many pods a rolling rollout adds at a time; 0 stands for 25%.
          type: integer
          format: int32
          minimum: 0
          default: 0
        deployment_revision_history_limit:
          description: How many earlier ReplicaSets Kubernetes keeps.
          type: integer
          format: int32
          minimum: 0
          x-go-type-skip-optional-pointer: false
        min_ready_seconds:
          description: How long a new pod must stay ready to count. The default is 0 with a readiness probe, and 5 without.
          type: integer
          format: int32
          minimum: 0
          x-go-type-skip-optional-pointer: false
        max_restarts:
          description: How often a container may end while the job waits. Once more is a crash loop.
          type: integer
          format: int32
          minimum: 0
          default: 2
          x-go-type-skip-optional-pointer: false
        grace: {$ref: '#/components/schemas/Grace'}
        run_timeout:
          description: Seconds that a run's command may take, from the start of its container. For a scheduled process they include that start, and are the default of a run of its own command.
          type: integer
          format: int32
          minimum: 1
          default: 1200
        labels:
          description: Labels for the pod. podsvc's own cannot be overridden.
          type: object
          additionalProperties: {type: string}
        annotations:
          description: Annotations for the pod. podsvc's own cannot be overridden.
          type: object
          additionalProperties: {type: string}
        restricted:
          description: Adds the settings that Pod Security's `restricted` level asks for.
          type: boolean
          default: false
        run_as_user:
          description: The user id that the container runs as.
          type: integer
          format: int64
          minimum: 0
          x-go-type-skip-optional-pointer: false
        registry:
          description: Ignored. Deis controllers send it.
          type: object
        volumes:
          description: What to mount. podsvc's operator must allow this field.
          type: array
          items: {$ref: '#/components/schemas/Volume'}
        tolerations:
          description: The node taints that the pod tolerates. podsvc's operator must allow this field.
          type: array
          items: {$ref: '#/components/schemas/Toleration'}
        env_from:
          description: Secrets and ConfigMaps whose keys all become variables, beneath `envs` and the config. podsvc's operator must allow this field.
          type: array
          items: {$ref: '#/components/schemas/EnvSource'}
        schedule:
          description: |
            In a process of a release: when it runs, in cron's syntax. It is then a CronJob, with no replicas, probes, drain or canary.
            It never overlaps itself, is not retried, and is stopped after `run_timeout`.
          type: string
          example: 30 2 * * *
        time_zone: {description: That of the schedule., type: string, default: UTC, example: Europe/Berlin}
        remove: {description: 'In a process of a release with a `base`: take that process out.', type: boolean, default: false}
        service_account:
          description: The ServiceAccount that the pod runs as. podsvc's operator must allow this field.
          type: string

    Release:
      description: |
        One version of a whole app. The fields of a Process may stand at the top too, for all processes and for the
        two commands, which only never take `command` and `args` from there.
      allOf:
        - $ref: '#/components/schemas/Process'
        - type: object
          properties:
            version:
              description: The release. Once it is in the history, its content is fixed. The default is the next `v<N>` when the job's turn comes.
              type: string
              example: v8
            base:
              description: |
                `current`, or a version in the history. The release then has that one's content, `envs` and commands, and the request is merged
                into them as a JSON merge patch, so `null` removes. A probe is replaced whole. An image that is the same runs the same build.
              type: string
            if_version: {description: 'Unless this version is current when the job''s turn comes, it fails as `ReleaseConflict` and changes nothing.', type: string}
            meta: {$ref: '#/components/schemas/Meta'}
            processes:
              description: The process types by name, 1 to 50 of them. Only a release with a `base` may leave this out.
              type: object
              additionalProperties: {$ref: '#/components/schemas/Process'}
            release_command: {$ref: '#/components/schemas/Process'}
            canary: {$ref: '#/components/schemas/Canary'}
            verify_command:
              description: |
                A command that must exit with 0. It starts at most once, when all canaries are ready, or after the rollouts if a type
                that gets new pods has no canary. `PODSVC_NEW_<TYPE>`, in upper case with underscores, holds the IP address of
                one new pod of each type.
              allOf:
                - $ref: '#/components/schemas/Process'
            envs:
              description: Environment variables, for all processes and both commands.
              type: object
              additionalProperties: {type: string}
            release_summary: {description: 'What has changed, for the history.', type: string}
            watch_seconds:
              description: |
                How long all new pods must stay up and ready, together, before the verdict. The default is 30, or
                longer if a liveness probe needs longer to fail.
              type: integer
              format: int32
              minimum: 0
              x-go-type-skip-optional-pointer: false
            prune: {description: 'Remove the process types that the release does not name, once all else has succeeded.', type: boolean, default: false}
            rollback:
              description: If the release fails or is canceled, restore every process type, and remove the new ones.
              type: boolean
              default: true
              x-go-type-skip-optional-pointer: false
            supersede:
              description: Cancel the jobs that are ahead, instead of waiting for them. A release command that has started is left to finish.
              type: boolean
              default: false

    Canary:
      description: |
        How a release tries a few new pods beside all the old ones. They take their share of the traffic, and no old pod stops until
        they have proved themselves. A type has none if it is new, has no ready pod, goes to 0 replicas, keeps its pods or is `recreate`.
      type: object
      x-go-type-skip-optional-pointer: false
      properties:
        pods:
          description: |
            How many each process type gets, up to its `replicas`. 0 turns the canary off. The default is 1, but a release whose
            `watch_seconds` is 0 has a canary only if it has the field `canary`.
          type: integer
          format: int32
          minimum: 0
          maximum: 5000
          x-go-type-skip-optional-pointer: false
        seconds:
          description: How long they must stay up and ready, together. The default is the time of the release's watch.
          type: integer
          format: int32
          minimum: 0
          x-go-type-skip-optional-pointer: false

    Rollback:
      description: A request to go back to a release of the history.
      type: object
      properties:
        to:
          description: |
            The version. The default is the newest that is not `abandoned`, before the one that serves. If a release or a deploy is
            unfinished when the rollback is accepted, or something else has been deployed over the newest, it is the newest itself.
          type: string
        watch_seconds: {description: 'How long all pods must stay up and ready, together, before the verdict.', type: integer, format: int32, minimum: 0, default: 0}
        if_version: {description: 'Unless this version is current when the job''s turn comes, it fails as `ReleaseConflict` and changes nothing.', type: string}
        meta: {$ref: '#/components/schemas/Meta'}
        deploy_timeout: {description: Seconds that the pods have to get ready. The default is that release's own., type: integer, format: int32, minimum: 1}
        prune: {description: Remove the process types that the release does not name., type: boolean, default: false}
        supersede: {description: 'Cancel the jobs that are ahead, instead of waiting for them.', type: boolean, default: false}

    ReleaseList:
      description: An app's history.
      type: object
      required: [items]
      properties:
        items:
          description: The releases, newest first, one for each version.
          type: array
          items: {$ref: '#/components/schemas/PastRelease'}

    PastRelease:
      description: A release that has succeeded.
      type: object
      required: [version, image, summary, processes, created_at, created_by, job_id, last_released_at, last_released_by, last_job_id, current, abandoned, digests, meta]
      properties:
        version: {description: Its version., type: string}
        image: {description: 'The image at the top of its request, or else that of its first process.', type: string}
        summary: {description: Its `release_summary`., type: string}
        processes: {description: The names of its process types., type: array, items: {type: string}}
        created_at: {description: When its job was accepted., type: string, format: date-time}
        created_by: {description: Who started that job., type: string}
        job_id: {description: 'That job, which may have expired.', type: string}
        current: {description: Whether the live templates of all its process types have this version., type: boolean}
        last_released_at: {description: 'When the last job that sent it, or went back to it, was accepted.', type: string, format: date-time}
        last_released_by: {description: Who started that job., type: string}
        last_job_id: {description: 'That job, which may have expired.', type: string}
        abandoned: {description: 'Whether a rollback has left it behind, so that a later one goes to it only if it is named.', type: boolean}
        digests:
          description: The digest of the image that each process type ran, where a node has given one.
          type: object
          additionalProperties: {type: string}
        meta: {$ref: '#/components/schemas/Meta'}
      example:
        meta: {commit: 4f2a}
        version: v8
        image: registry.example.com/shop:v8
        summary: add coupons
        processes: [web, worker]
        created_at: '2026-03-02T09:14:02.51Z'
        created_by: anonymous
        job_id: 0193a5c2-7b1e-7c3d-9f20-5d6e8a41b7c9
        last_released_at: '2026-03-02T09:14:02.51Z'
        last_released_by: anonymous
        last_job_id: 0193a5c2-7b1e-7c3d-9f20-5d6e8a41b7c9
        current: true
        abandoned: false
        digests:
          web: sha256:4d9d4e663efacc68c1844902e818b5559e243b007e66b092c90c17865c085540
          worker: sha256:4d9d4e663efacc68c1844902e818b5559e243b007e66b092c90c17865c085540

    ReleaseDetails:
      description: A release that has succeeded, and how it was made.
      allOf:
        - $ref: '#/components/schemas/PastRelease'
        - type: object
          required: [request, config_names]
          properties:
            request:
              description: The body of the release, merged into its `base` if it had one, with the list `env_names` in place of `envs`.
              type: object
              additionalProperties: true
            config_names: {description: The variables that it took from the config., type: array, items: {type: string}}

    Diff:
      description: How one release differs from another.
      type: object
      required: [version, from, processes, variables]
      properties:
        version: {description: The later release., type: string}
        from: {description: 'The release that it is compared with, or empty for none.', type: string}
        processes: {description: 'All process types of both, by name.', type: array, items: {$ref: '#/components/schemas/ProcessChange'}}
        variables: {$ref: '#/components/schemas/VariableChanges'}
      example:
        version: v9
        from: v8
        processes:
          - {app_type: web, action: update, changes: [{field: memory, from: null, to: 512Mi}]}
        variables: {added: [COUPONS], changed: [], removed: []}

    Plan:
      description: What a release would do now. `version` is the one that it would have, and `from` the one that serves.
      allOf:
        - $ref: '#/components/schemas/Diff'
        - type: object
          required: [problems]
          properties:
            problems: {description: What its step `check` would find., type: array, items: {$ref: '#/components/schemas/Failure'}}

    ProcessChange:
      description: What becomes of one process type.
      type: object
      required: [app_type, action, changes]
      properties:
        app_type: {description: The process type., type: string}
        action:
          description: |
            `keep` means that its fields and variables are the same, though a new version still replaces its pods. `leave` means
            that the release does not name it, and does not prune it.
          type: string
          enum: [create, update, keep, leave, remove]
          x-go-type: string
        changes: {description: 'The fields that differ, by name.', type: array, items: {$ref: '#/components/schemas/FieldChange'}}

    FieldChange:
      description: One field of a process, as a request would have it. `null` stands for none.
      type: object
      required: [field, from, to]
      properties:
        field: {description: The request's name for it., type: string}
        from: {description: Its value before., nullable: true}
        to: {description: Its value after., nullable: true}

    VariableChanges:
      description: The names of the variables that differ, whether they come from `envs` or from the config.
      type: object
      required: [added, changed, removed]
      properties:
        added: {description: The new ones., type: array, items: {type: string}}
        changed: {description: Those with another value., type: array, items: {type: string}}
        removed: {description: Those that are gone., type: array, items: {type: string}}

    ConfigChange:
      description: Variables to set and to unset. The names and values of the whole config may come to 256 KiB.
      type: object
      properties:
        set: {description: The variables to add or change., type: object, additionalProperties: {type: string}}
        unset: {description: 'The names to take out of the config, and out of the new version''s `envs`.', type: array, items: {type: string}}
        version: {description: The new version. The default is the next `v<N>`., type: string}
        if_version: {description: 'Unless this version is current when the job''s turn comes, it fails as `ReleaseConflict` and changes nothing.', type: string}
        canary: {$ref: '#/components/schemas/Canary'}
        watch_seconds: {description: As in a release., type: integer, format: int32, minimum: 0, x-go-type-skip-optional-pointer: false}
        supersede: {description: 'Cancel the jobs that are ahead, instead of waiting for them.', type: boolean, default: false}
        meta: {$ref: '#/components/schemas/Meta'}

    Config:
      description: The variables that the app's next release would have with `base` `current`.
      type: object
      required: [version, items]
      properties:
        version: {description: 'The current release, or empty for none.', type: string}
        items: {description: 'The variables, by name.', type: array, items: {$ref: '#/components/schemas/Variable'}}
      example:
        version: v8
        items: [{name: DATABASE_URL, source: config}, {name: PORT, source: release}]

    Variable:
      description: The name of one variable.
      type: object
      required: [name, source]
      properties:
        name: {description: Its name., type: string}
        source: {description: 'Where its value comes from. The config wins over the release''s `envs`.', type: string, enum: [config, release], x-go-type: string}

    EnvSource:
      description: It has exactly one of `secret` and `config_map`.
      type: object
      properties:
        secret: {description: The name of a Secret., type: string}
        config_map: {description: The name of a ConfigMap., type: string}

    Meta:
      description: |
        Up to 16 notes on a job, such as the end user and the commit, with keys of up to 63 bytes and values of up to 256. The job, the audit line and
        the history show them. A request that differs only in them replays an `Idempotency-Key`.
      type: object
      additionalProperties: {type: string}

    Volume:
      description: One mount. It has exactly one of `claim`, `secret`, `config_map` and `empty_dir`.
      type: object
      required: [path]
      properties:
        path: {description: Where it appears in the container., type: string, example: /etc/app}
        read_only: {description: Keep the container from writing to it., type: boolean, default: false}
        sub_path: {description: 'The file or folder within the volume to mount, in place of all of it.', type: string}
        claim: {description: The name of a PersistentVolumeClaim., type: string}
        secret: {description: The name of a Secret., type: string}
        config_map: {description: The name of a ConfigMap., type: string}
        empty_dir: {description: An empty folder that lasts as long as the pod., type: boolean}

    Toleration:
      description: A toleration, as in Kubernetes.
      type: object
      properties:
        key: {description: 'The taint''s key. With the operator `Exists`, it may be left out for all keys.', type: string}
        operator: {description: '`Equal`, the default, or `Exists`.', type: string}
        value: {description: 'The taint''s value, for the operator `Equal`.', type: string}
        effect: {description: '`NoSchedule`, `PreferNoSchedule` or `NoExecute`; left out, all three.', type: string}
        tolerationSeconds:
          description: How long a `NoExecute` taint is tolerated; left out, for ever.
          type: integer
          format: int64
          minimum: 0
          x-go-type-skip-optional-pointer: false

    Grace:
      description: How many seconds each kind of fault may last before it fails the job.
      type: object
      properties:
        image_pull:
          description: The registry cannot be reached, or answers with an error.
          type: integer
          format: int32
          minimum: 0
          default: 60
          x-go-type-skip-optional-pointer: false
        unschedulable:
          description: No node can take the pod.
          type: integer
          format: int32
          minimum: 0
          default: 60
          x-go-type-skip-optional-pointer: false
        config:
          description: A Secret, a volume or the pod's network is missing.
          type: integer
          format: int32
          minimum: 0
          default: 35
          x-go-type-skip-optional-pointer: false
        quota:
          description: A quota leaves no room for a pod.
          type: integer
          format: int32
          minimum: 0
          default: 15
          x-go-type-skip-optional-pointer: false

    Resource:
      description: |
        An amount of memory or CPU, as `limit` or `request/limit`: `512M`, `256M/1G`, `250m/1`. Memory
        units are binary, so `512M`, `512MB` and `512Mi` are the same. A map by process type is read too.
      x-go-type: string
      anyOf:
        - type: string
        - type: object
          additionalProperties: {type: string}
      example: 256M/512M

    Healthcheck:
      description: The probes of the app's container.
      type: object
      properties:
        livenessProbe: {$ref: '#/components/schemas/Probe'}
        readinessProbe: {$ref: '#/components/schemas/Probe'}
        startupProbe: {$ref: '#/components/schemas/Probe'}

    Probe:
      description: |
        A Kubernetes probe, with one of `httpGet`, `tcpSocket`, `grpc` and `exec`. It cannot name a
        host. A missing port is `PORT` from `envs`.
      type: object
      x-go-type-skip-optional-pointer: false
      properties:
        httpGet: {$ref: '#/components/schemas/HTTPProbe'}
        tcpSocket: {$ref: '#/components/schemas/TCPProbe'}
        grpc: {$ref: '#/components/schemas/GRPCProbe'}
        exec: {$ref: '#/components/schemas/ExecProbe'}
        initialDelaySeconds:
          description: Seconds from the container's start to the first probe.
          type: integer
          format: int32
          minimum: 0
          x-go-type-skip-optional-pointer: false
        periodSeconds: {description: Seconds between probes., type: integer, format: int32}
        timeoutSeconds: {description: Seconds that one probe may take., type: integer, format: int32}
        successThreshold: {description: Passes in a row that count as healthy., type: integer, format: int32}
        failureThreshold: {description: Failures in a row that count as unhealthy., type: integer, format: int32}

    HTTPProbe:
      description: Passes when a GET answers with a status from 200 to 399.
      type: object
      x-go-type-skip-optional-pointer: false
      properties:
        path: {description: The path to get., type: string, example: /healthz}
        port: {$ref: '#/components/schemas/Port'}
        scheme: {description: The default is HTTP., type: string, enum: [HTTP, HTTPS], x-go-type: string}
        httpHeaders:
          description: Headers to send.
          type: array
          items: {$ref: '#/components/schemas/ProbeHeader'}

    ProbeHeader:
      description: One header of an HTTP probe.
      type: object
      required: [name, value]
      properties:
        name: {description: The header's name., type: string}
        value: {description: The header's value., type: string}

    TCPProbe:
      description: Passes when the port takes a connection.
      type: object
      x-go-type-skip-optional-pointer: false
      properties:
        port: {$ref: '#/components/schemas/Port'}

    GRPCProbe:
      description: Passes when the gRPC health service answers SERVING.
      type: object
      x-go-type-skip-optional-pointer: false
      properties:
        port: {$ref: '#/components/schemas/Port'}
        service: {description: The service to ask about., type: string}

    ExecProbe:
      description: Passes when a command in the container exits with 0.
      type: object
      x-go-type-skip-optional-pointer: false
      required: [command]
      properties:
        command:
          description: The program and its arguments. No shell reads them.
          type: array
          items: {type: string}

    Port:
      description: A port of the container. The default is `PORT` from `envs`.
      type: integer
      format: int32
      minimum: 1
      maximum: 65535

    Scaling:
      description: A process type's new count.
      type: object
      required: [app_type, replicas]
      properties:
        meta: {$ref: '#/components/schemas/Meta'}
        app_type: {description: The process type., type: string}
        replicas: {description: How many pods it should have., type: integer, format: int32, minimum: 0, maximum: 5000}
        ignore_stuck:
          description: Count a pod that outlives its grace period by 10 s as gone, with a warning. The default is true, but false for a scale to 0.
          type: boolean
          x-go-type-skip-optional-pointer: false
        deploy_timeout:
          description: Seconds that the pods have to get ready, before the additions that a deploy has too.
          type: integer
          format: int32
          minimum: 1
          default: 120
        max_restarts:
          description: How often a container may end while the job waits. Once more is a crash loop.
          type: integer
          format: int32
          minimum: 0
          default: 2
          x-go-type-skip-optional-pointer: false
        grace: {$ref: '#/components/schemas/Grace'}
        supersede:
          description: Cancel the jobs that are ahead, instead of waiting for them.
          type: boolean
          default: false

    Restart:
      description: The process type to restart.
      type: object
      required: [app_type]
      properties:
        meta: {$ref: '#/components/schemas/Meta'}
        app_type: {description: The process type., type: string}
        deploy_timeout:
          description: Seconds that the pods have to get ready, before the additions that a deploy has too.
          type: integer
          format: int32
          minimum: 1
          default: 120
        max_restarts:
          description: How often a container may end while the job waits. Once more is a crash loop.
          type: integer
          format: int32
          minimum: 0
          default: 2
          x-go-type-skip-optional-pointer: false
        grace: {$ref: '#/components/schemas/Grace'}
        supersede:
          description: Cancel the jobs that are ahead, instead of waiting for them.
          type: boolean
          default: false

    PodWait:
      description: What to wait for.
      type: object
      required: [for]
      properties:
        meta: {$ref: '#/components/schemas/Meta'}
        for:
          description: |
            `ready`: at least `desired` pods are ready, or have finished with exit code 0.
            `terminated`: at most `desired` pods are left.
          type: string
          enum: [ready, terminated]
          x-go-type: string
        labels:
          description: Labels that the pods must have. With none, every pod of the app counts.
          type: object
          additionalProperties: {type: string}
        desired:
          description: The count of pods. The default is 1 for `ready` and 0 for `terminated`.
          type: integer
          format: int32
          minimum: 0
          x-go-type-skip-optional-pointer: false
        timeout:
          description: |
            Seconds to wait; `deploy_timeout` is read as this too. For `ready` the default is 120, and the
            pods' probes add to it. For `terminated` it is the pods' grace period plus 10.
          type: integer
          format: int32
          minimum: 1
        ignore_stuck:
          description: Count a pod that outlives its grace period by 10 s as gone.
          type: boolean
          default: false
        max_restarts:
          description: How often a container may end while the job waits. Once more is a crash loop.
          type: integer
          format: int32
          minimum: 0
          default: 2
          x-go-type-skip-optional-pointer: false
        grace: {$ref: '#/components/schemas/Grace'}

    Termination:
      description: What to remove. Give either `app_type` or `all`.
      type: object
      properties:
        meta: {$ref: '#/components/schemas/Meta'}
        app_type: {description: The process type to remove., type: string}
        all: {description: Remove every process type and bare pod of the app., type: boolean, default: false}
        ignore_stuck:
          description: Count a pod that outlives its grace period by 10 s as gone.
          type: boolean
          default: false
        supersede:
          description: Cancel the jobs that are ahead, instead of waiting for them.
          type: boolean
          default: false

    Manifests:
      description: What podsvc would write for a request.
      type: object
      required: [pod, deployment]
      properties:
        pod: {$ref: '#/components/schemas/KubernetesPod'}
        deployment: {$ref: '#/components/schemas/KubernetesDeployment'}

    KubernetesPod:
      description: A whole Kubernetes Pod (v1).
      type: object
      required: [apiVersion, kind, metadata, spec]
      x-go-type: corev1.Pod
      x-go-type-import: {name: corev1, path: k8s.io/api/core/v1}

    KubernetesDeployment:
      description: A whole Kubernetes Deployment (apps/v1).
      type: object
      required: [apiVersion, kind, metadata, spec]
      x-go-type: appsv1.Deployment
      x-go-type-import: {name: appsv1, path: k8s.io/api/apps/v1}

    KubernetesPodList:
      description: The answer to a pod list with `raw`.
      type: object
      required: [items]
      properties:
        items:
          description: The pods.
          type: array
          items: {$ref: '#/components/schemas/KubernetesPod'}

    AppList:
      description: One page of apps.
      type: object
      required: [items, next_cursor]
      properties:
        items:
          description: The apps, by name.
          type: array
          items: {$ref: '#/components/schemas/AppStatus'}
        next_cursor: {description: The `cursor` of the next page; null on the last., type: string, nullable: true}

    AppStatus:
      description: How an app stands. Its health is that of its worst process, and `stopped` only if no process is anything else.
      type: object
      required: [namespace, health, processes]
      properties:
        namespace: {description: The app., type: string}
        health: {$ref: '#/components/schemas/Health'}
        processes:
          description: Its process types, by name.
          type: array
          items: {$ref: '#/components/schemas/ProcessStatus'}
      example:
        namespace: shop
        health: healthy
        processes:
          - {app_type: web, version: v7, image: 'registry.example.com/shop:v7', desired: 3, ready: 3, health: healthy, job_id: null, problem: null, schedule: null, time_zone: null, last_run: null, next_run: null}

    ProcessStatus:
      description: How one process type stands.
      type: object
      required: [app_type, version, image, desired, ready, health, job_id, problem, schedule, time_zone, last_run, next_run]
      properties:
        app_type: {description: The process type., type: string}
        version: {description: The release in its pod template., type: string}
        image: {description: The image in its pod template., type: string}
        desired: {description: The pods that there should be., type: integer}
        ready: {description: 'The pods that are ready, of any release.', type: integer}
        health: {$ref: '#/components/schemas/Health'}
        job_id: {description: The job that is changing it now., type: string, nullable: true}
        schedule: {description: 'When it runs, unless it is always running. It is then `degraded` if its last run has failed or could not start.', type: string, nullable: true}
        time_zone: {description: That of its schedule., type: string, nullable: true}
        last_run: {description: When its last run was due., type: string, format: date-time, nullable: true}
        next_run: {description: When its next run is due., type: string, format: date-time, nullable: true}
        problem: {$ref: '#/components/schemas/Failure'}

    Health:
      description: |
        * `healthy`: all desired pods are ready and of the current template, and none has a problem.
        * `rolling`: pods are being replaced or started, and none has a problem.
        * `degraded`: there is a problem, and some pod is ready.
        * `down`: there is a problem, and no pod is ready.
        * `stopped`: it is scaled to 0.
      type: string
      enum: [healthy, rolling, degraded, down, stopped]

    PodList:
      description: An app's pods.
      type: object
      required: [items]
      properties:
        items:
          description: The pods, sorted by name.
          type: array
          items: {$ref: '#/components/schemas/Pod'}

    Pod:
      description: One pod, in brief. Text that does not apply is empty. In a list, its `problem` is judged without events, and has no evidence.
      type: object
      required: [name, uid, app_type, version, image, labels, state, reason, message, ready, deleted, restarts, node, ip, started_at,
                 last_exit, problem]
      properties:
        name: {description: The pod's name., type: string}
        uid: {description: Tells this pod from others that had its name., type: string}
        app_type: {description: The process type., type: string}
        version: {description: The release., type: string}
        image: {description: The image of the app's container., type: string}
        labels:
          description: All of the pod's labels.
          type: object
          additionalProperties: {type: string}
        state: {$ref: '#/components/schemas/PodState'}
        reason: {description: 'Kubernetes'' word for the state, such as `CrashLoopBackOff`.', type: string}
        message: {description: The reason in a sentence., type: string}
        ready: {description: Whether the pod can take traffic., type: boolean}
        deleted: {description: Whether the pod is past its deletion deadline., type: boolean}
        restarts: {description: How often the pod's containers have restarted., type: integer, format: int32}
        node: {description: The node that runs the pod., type: string}
        ip: {description: The pod's address., type: string}
        started_at: {description: When the pod started., type: string, format: date-time, nullable: true}
        last_exit: {$ref: '#/components/schemas/Exit'}
        problem: {$ref: '#/components/schemas/Failure'}
      example:
        name: shop-web-6d4b9c7f5-x2k8q
        uid: 7f0c1d52-3a49-4c0e-8d7b-2f5e9a6b1c34
        app_type: web
        version: v7
        image: registry.example.com/shop:v7
        labels: {app: shop, type: web, version: v7, heritage: deis}
        state: up
        reason: ''
        message: ''
        ready: true
        deleted: false
        restarts: 0
        node: node-1
        ip: 10.244.1.17
        started_at: '2026-03-02T09:14:03Z'
        last_exit: null
        problem: null

    Exit:
      description: How the container ended that was the last of a pod's to do so. An init container's success does not count.
      type: object
      nullable: true
      x-go-type-skip-optional-pointer: false
      required: [code, reason, finished_at]
      properties:
        code: {description: Its exit code., type: integer, format: int32}
        reason: {description: 'Kubernetes'' word for it, such as `OOMKilled`.', type: string}
        finished_at: {description: 'When it ended, if its node knows.', type: string, format: date-time, nullable: true}

    PodState:
      description: |
        Where a pod stands.

        - `initializing`: not yet scheduled, or its init containers run.
        - `creating`: its image is being pulled, or its container made.
        - `starting`: running, but not ready.
        - `up`: running and ready.
        - `terminating`: being deleted.
        - `down`: finished with exit code 0.
        - `destroyed`: gone. Only a job's log shows this.
        - `crashed`: failed for good.
        - `error`: a container waits on a fault, which `reason` names.
      type: string
      enum: [initializing, creating, starting, up, terminating, down, destroyed, crashed, error]

    EventList:
      description: A pod's events.
      type: object
      required: [items]
      properties:
        items:
          description: The events, oldest first.
          type: array
          items: {$ref: '#/components/schemas/Event'}

    Event:
      description: One thing that the cluster reported.
      type: object
      required: [time, type, reason, message, count]
      properties:
        time: {description: When it last happened., type: string, format: date-time}
        type: {description: '`Normal` or `Warning`.', type: string}
        reason: {description: Kubernetes' word for it., type: string}
        message: {description: The same in a sentence., type: string}
        count: {description: How often it happened., type: integer, format: int32}
      example:
        time: '2026-03-02T09:14:03Z'
        type: Normal
        reason: Scheduled
        message: Successfully assigned shop/shop-web-6d4b9c7f5-x2k8q to node-1
        count: 1

    JobList:
      description: One page of jobs.
      type: object
      required: [items, next_cursor]
      properties:
        items:
          description: The jobs, newest first.
          type: array
          items: {$ref: '#/components/schemas/Job'}
        next_cursor: {description: The `cursor` of the next page; null on the last., type: string, nullable: true}

    Job:
      description: One change to the cluster, and how it is going. Text that does not apply is empty.
      type: object
      required: [id, kind, namespace, target, version, image, command, replicas, status, stage, created_by, created_at,
                 started_at, finished_at, deadline, cancel, progress, steps, error, result, warnings, timings, meta]
      properties:
        id: {description: The job's id., type: string}
        kind: {description: '`release`, `rollback`, `config`, `deploy`, `scale`, `restart`, `terminate`, `create`, `run` or `wait`. Later releases may add others.', type: string}
        namespace: {description: The app., type: string}
        target: {description: The process type or the pod that the job acts on., type: string}
        version: {description: 'The release that the job starts. One that podsvc chooses shows once the job has its turn.', type: string}
        image: {description: The image that the job starts., type: string}
        command:
          description: The command and arguments of a run, or of a release command. One of over 500 bytes is cut, and ends in `…`.
          type: array
          items: {type: string}
        replicas:
          description: The count that a scale asks for.
          type: integer
          format: int32
          nullable: true
          x-go-type-skip-optional-pointer: false
        status: {$ref: '#/components/schemas/JobStatus'}
        stage:
          description: |
            How far the slowest pod has come: `queued`, `applying`, `scheduling`, `pulling`, `starting`,
            `running`, `terminating`, `watching` or `rolling_back`. Later releases may add others. A finished job keeps
            the stage in which its verdict fell.
          type: string
        created_by: {description: 'Who started the job: a Kubernetes user, `token:` and a hash, or `anonymous`.', type: string}
        created_at: {description: When the job was accepted., type: string, format: date-time}
        started_at: {description: When the job left the queue., type: string, format: date-time, nullable: true}
        finished_at: {description: When the job finished., type: string, format: date-time, nullable: true}
        deadline: {description: When the job gives up., type: string, format: date-time, nullable: true}
        cancel: {$ref: '#/components/schemas/CancelRequest'}
        progress: {$ref: '#/components/schemas/Progress'}
        steps:
          description: The steps of a release, a rollback or a change of config, in order. Other jobs have none. If podsvc has yet to work out the release, only `check` is listed.
          type: array
          items: {$ref: '#/components/schemas/Step'}
        error: {$ref: '#/components/schemas/Failure'}
        result: {$ref: '#/components/schemas/Result'}
        warnings:
          description: What the caller should know, even if the job has succeeded. Each is in the job's log too.
          type: array
          items: {$ref: '#/components/schemas/JobWarning'}
        timings:
          description: The seconds spent in each stage that the job has left.
          type: object
          additionalProperties: {type: number, format: double}
        meta: {$ref: '#/components/schemas/Meta'}
      example:
        id: 0193a5c2-7b1e-7c3d-9f20-5d6e8a41b7c9
        meta: {}
        kind: deploy
        namespace: shop
        target: web
        version: v7
        image: registry.example.com/shop:v7
        command: []
        replicas: null
        status: succeeded
        stage: running
        created_by: anonymous
        created_at: '2026-03-02T09:14:02.51Z'
        started_at: '2026-03-02T09:14:02.52Z'
        finished_at: '2026-03-02T09:14:07.18Z'
        deadline: '2026-03-02T09:16:04.52Z'
        cancel: null
        progress: {desired: 3, ready: 3, terminating: 0, blocked_by: null, waiting_for: null}
        error: null
        result: {rolled_back: false, rollback_error: null, exit_code: null, output_truncated: false}
        steps: []
        warnings: []
        timings: {queued: 0.01, applying: 0.04, scheduling: 0.02, pulling: 1.4, starting: 3.2}

    CancelRequest:
      description: Who has asked for the job to stop. Until the job has finished, the cancel is under way; a verdict that came first stands.
      type: object
      nullable: true
      x-go-type-skip-optional-pointer: false
      required: [by, superseded_by]
      properties:
        by: {description: 'The caller who canceled the job, or who started the one that superseded it.', type: string}
        superseded_by: {description: 'The id of that later job, or empty.', type: string}

    JobStatus:
      description: Where a job stands. `succeeded`, `failed` and `canceled` are final.
      type: string
      enum: [queued, running, succeeded, failed, canceled]

    Step:
      description: One part of a release or a rollback.
      type: object
      required: [name, status, stage, progress, started_at, finished_at]
      properties:
        name:
          description: |
            `check`, `release_command`, `canary:<type>`, `verify_command`, `rollout:<type>` or `watch`. Later releases may add others.
            `verify_command` runs beside the canaries, or after the rollouts though it is listed before them.
          type: string
        status: {$ref: '#/components/schemas/StepStatus'}
        stage: {description: As for a job. A canary is `watching` once its pods are ready., type: string}
        progress: {$ref: '#/components/schemas/Progress'}
        started_at: {description: When the step began., type: string, format: date-time, nullable: true}
        finished_at: {description: When the step ended., type: string, format: date-time, nullable: true}

    StepStatus:
      description: |
        Where a step stands. It is `skipped` if it had not begun when its job ended, or has found nothing to do, like the canary
        of a type that gets none. It is `canceled` if another's failure has ended its wait.
      type: string
      enum: [queued, running, succeeded, failed, canceled, skipped]

    Progress:
      description: How far a job has come.
      type: object
      required: [desired, ready, terminating, blocked_by, waiting_for]
      properties:
        desired: {description: The pods that there should be., type: integer}
        ready: {description: The job's own pods that are ready., type: integer}
        terminating: {description: The pods on their way out., type: integer}
        blocked_by: {$ref: '#/components/schemas/Blocker'}
        waiting_for: {description: 'The id of the job ahead, while this one is queued. Null unless the caller may list pods.', type: string, nullable: true}

    Blocker:
      description: A fault that holds the job up, but may yet pass.
      type: object
      nullable: true
      x-go-type-skip-optional-pointer: false
      required: [reason, message]
      properties:
        reason: {description: 'The reason that the job fails with, if the fault lasts.', type: string}
        message: {description: The fault in a sentence., type: string}

    JobWarning:
      description: Something that the caller should know, which does not fail the job.
      type: object
      required: [reason, message]
      properties:
        reason:
          description: |
            For programs: `NoPodsStarted`, `NoCanary`, `NoMetricData`, `PreStopFailed`, `OutputIncomplete` or
            `ReleaseCommandNotUndone`, for example. Later releases may add others.
          type: string
        message: {description: The same in a sentence., type: string}
      example:
        reason: SidecarFailed
        message: sidecar log-shipper exited with code 1

    Failure:
      description: Why a job failed or a process is unwell, with the evidence. Text that does not apply is empty.
      type: object
      nullable: true
      x-go-type-skip-optional-pointer: false
      required: [reason, message, hint, step, pod, container, exit_code, events, log_tail]
      properties:
        reason:
          description: |
            The cause, for programs: `ImageNotFound`, `CrashLoop`, `Unschedulable`, `MetricFailed`, `Rejected` or
            `TimedOut`, for example. Later releases may add others.
          type: string
        message: {description: 'The cause, for people.', type: string}
        hint: {description: What to do about it., type: string}
        step: {description: 'The step at fault, in a release or a rollback.', type: string}
        pod: {description: The pod at fault., type: string}
        container: {description: The container at fault., type: string}
        exit_code:
          description: That container's last exit code.
          type: integer
          format: int32
          nullable: true
          x-go-type-skip-optional-pointer: false
        events:
          description: What the cluster reported about the pod, or about what keeps it from being made or started. Empty unless the caller may list events.
          type: array
          items: {$ref: '#/components/schemas/Event'}
        log_tail: {description: The last lines that the container printed. Empty unless the caller may get pods/log., type: string}
      example:
        reason: NamespaceNotFound
        message: namespace shop does not exist
        hint: Create the namespace, then deploy again.
        step: ''
        pod: ''
        container: ''
        exit_code: null
        events: []
        log_tail: ''

    Result:
      description: What a job did, beyond its status.
      type: object
      required: [rolled_back, rollback_error, exit_code, output_truncated]
      properties:
        rolled_back: {description: Whether the job undid its change., type: boolean}
        rollback_error: {description: Why undoing the change failed., type: string, nullable: true}
        exit_code:
          description: The exit code of a pod that ran to its end. In a release, it is the release command's.
          type: integer
          format: int32
          nullable: true
          x-go-type-skip-optional-pointer: false
        output_truncated: {description: 'Whether the output that the job kept of a run or a release command was cut or dropped, or may lack a part.', type: boolean}

    JobLog:
      description: A job's log, from a cursor on.
      type: object
      required: [items, next, done, waiting]
      properties:
        items:
          description: The lines, oldest first.
          type: array
          items: {$ref: '#/components/schemas/LogLine'}
        next: {description: The `after` of the next call., type: integer}
        done: {description: 'Whether the job has finished, so that no line will follow.', type: boolean}
        waiting:
          description: While the job is unfinished, the time so far and the pods ready. This line is not kept.
          type: string
          nullable: true
      example:
        items:
          - {seq: 1, time: '2026-03-02T09:14:02.52Z', level: info, message: waiting up to 122s for 3 pods of shop-web v7 to be ready}
        next: 1
        done: false
        waiting: 'waited 4s: 1 of 3 pods ready'

    LogLine:
      description: One line of a job's log.
      type: object
      required: [seq, time, level, message]
      properties:
        seq: {description: 'The line''s number. It counts from 1, with no gaps. If the log was dropped to make room, one line after the last says so.', type: integer}
        time: {description: When the line was written., type: string, format: date-time}
        level: {$ref: '#/components/schemas/LogLevel'}
        message: {description: What happened., type: string}

    LogLevel:
      description: How grave a log line is.
      type: string
      enum: [info, warning, error]

    Problem:
      description: Why a request was refused (RFC 9457).
      type: object
      required: [type, title, status, detail, request_id]
      properties:
        type: {description: 'Always `about:blank`: the status code tells the kind of problem.', type: string}
        title: {description: The status code's name., type: string}
        status: {description: The status code., type: integer}
        detail: {description: 'What is wrong, for people.', type: string}
        request_id: {description: Finds the request in podsvc's log., type: string}
        errors:
          description: With 422, each invalid field or parameter.
          type: array
          items: {$ref: '#/components/schemas/FieldError'}
      example:
        type: about:blank
        title: Unprocessable Entity
        status: 422
        detail: 'replcas: is not a known field; the nearest is "replicas"'
        request_id: 5b1f0c9e-6d2a-4f7b-a3c8-91e4d7f20b65
        errors:
          - {field: replcas, message: 'is not a known field; the nearest is "replicas"'}

    FieldError:
      description: One invalid field or parameter.
      type: object
      required: [field, message]
      properties:
        field: {description: 'Its name, with dots for a nested field.', type: string}
        message: {description: What is wrong with it., type: string}
