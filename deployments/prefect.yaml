# For a team's own Prefect server with a work pool. docs/service.md has the steps.
# Set the pool and the paths below. They are the worker's, and must be absolute.
name: embedflow

# The flows come with the installed package, so there is no code to fetch.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: /srv/embedflow

definitions:
  pool: &pool
    name: embedflow
  parameters: &parameters
    inputs: [/srv/embedflow/exports]
    workspace: /srv/embedflow/workspace
    out: /srv/embedflow/results
    # settings:
    #   split:
    #     min_articles: 30

deployments:
  - name: pipeline
    entrypoint: embedflow.flows.pipeline.pipeline
    work_pool: *pool
    parameters: *parameters
  - name: journals
    entrypoint: embedflow.flows.pipeline.journals
    work_pool: *pool
    parameters: *parameters
  - name: keywords
    entrypoint: embedflow.flows.pipeline.keywords
    work_pool: *pool
    parameters: *parameters
  - name: finder
    entrypoint: embedflow.flows.pipeline.finder
    work_pool: *pool
    parameters: *parameters
  - name: sweep
    entrypoint: embedflow.flows.sweep.sweep
    work_pool: *pool
    parameters:
      <<: *parameters
      out: /srv/embedflow/sweep
      vary: ["vectors.dimensions=100,300"]
  - name: refresh
    entrypoint: embedflow.flows.refresh.refresh
    work_pool: *pool
    parameters: *parameters
    schedules:
      - cron: 0 3 * * mon
        timezone: Europe/Amsterdam
