# Every setting, at its default. Copy this file, change what you need, and pass it as params:=FILE
# to a launch file or as --config FILE to scene-graph.
/**:
  ros__parameters:
    input:
      # Picks one of several sensors by part of its topic names
      camera: ''
      # Colour topic, or none; found when empty
      color: ''
      # Depth topic; found when empty. With none, LDIs use predicted depth
      depth: ''
      # The depth image's CameraInfo; found when empty
      camera_info: ''
      # The colour image's CameraInfo; found when empty
      color_info: ''
      # PointCloud2 topic; used when there is no depth image
      cloud: ''
      # Odometry or pose topic, or none; when empty, one is found if TF has no pose
      pose: ''
      # Label image topic from your own segmenter
      masks: ''
      # Detection2DArray topic from your own detector
      detections: ''
      # YAML file of class names, for the label image or the detections
      mask_names: ''
      # What a value of the label image stands for: class or instance
      mask_kind: 'class'
      # fx,fy,cx,cy in pixels, in place of CameraInfo
      intrinsics: ''
      # Units to a metre in depth images or a cloud file; 0 goes by the encoding
      depth_scale: 0.0
      # Frame to map in; when empty, map or the tree's root
      world_frame: ''
      # The world's axis that should point up: z, -z for NED, or y for OpenGL
      up: 'z'
      # Take input.up as up, without checking it against the floor
      trust_up: false
      # Stop mapping if overlapping views disagree
      check_views: true
      # Seconds added to sensor stamps to reach the TF clock
      tf_offset: 0.0
      # Seconds to skip at the start of a recording
      start: 0.0
      # Seconds into a recording at which to stop; 0 reads it all
      end: 0.0
    map:
      # Voxel side in metres; 0 is 0.02, or more for sparse clouds
      voxel_size: 0.0
      # Depth readings beyond this many metres are ignored
      max_depth: 4.5
      # Lidar points beyond this many metres are ignored
      max_range: 12.0
      # Also map frames whose depth was predicted
      predicted_depth: false
      # A map.yaml to take the rooms from; when empty, the node listens to /map
      nav2_map: ''
    detector:
      # A SigLIP 2 model, a transformers detection model, a folder with one, or none
      model: 'google/siglip2-base-patch16-224'
      # Extra classes, separated by commas, such as: pipette, glove box
      classes: ''
      # Scales how often SigLIP 2 runs; higher is slower
      effort: 1.0
      # The detection model for photos, which have no depth
      photo_model: 'facebook/detr-resnet-50'
      # Minimum score of a detection model's box
      threshold: 0.7
      # Shorter image side that a detection model is given
      size: 480
      # Use 16-bit floats, or 8-bit integers, where that is faster
      quantize: true
      # Folder with one subfolder of pictures for each new label
      examples: ''
      # Minimum similarity to a picture in detector.examples
      similarity: 0.65
      # Model that compares the pictures in detector.examples
      embedder: 'facebook/dinov2-small'
      # Name objects from their points where SigLIP 2 has not seen them
      points: true
      # Folder from scene-graph train; the shipped weights when empty
      weights: ''
    node:
      # Maximum rate of publishing the graph, in Hz
      publish_rate: 8.0
      # The only folder that the node writes to
      data_dir: '~/.local/share/scene_graph_ros'
      # Seconds between saves of the map; 0 turns saving off
      autosave_period: 60.0
      # Carry on from the last autosave once the camera sees the same place
      auto_resume: true
      # Name of a saved map to start with instead, or latest
      resume: ''
    ldi:
      # Layers of an LDI: one, two, or objects (one for each; slower)
      layers: 'two'
      # How hidden layers are completed: fast or learned
      quality: 'fast'
      # Fill hidden pixels with what earlier frames saw there
      memory: true
    images:
      # learned has networks correct what inpaint fills in; fast does not
      inpaint: 'fast'
      # A transformers depth model or a folder, for colour alone; ours when empty
      depth_model: ''
      # SAM 2 model or folder that outlines what is removed; none for colour edges
      segmenter: 'facebook/sam2.1-hiera-tiny'
      # DINOv2-small, or a folder with it
      encoder: 'facebook/dinov2-small'
      # Folder from scene-graph train; the shipped weights when empty
      weights: ''
    compute:
      # auto, cpu, cuda or cuda:N
      device: 'auto'
    hmd:
      # Stereo pairs published a second
      rate: 72.0
      # Pixels across each eye's image; 0 is the camera's
      width: 0
      # Pixels down each eye's image; 0 is the camera's
      height: 0
      # The eye in the head frame: x,y,z or x,y,z,roll,pitch,yaw
      left_eye: '0.0,0.0315,0.0'
      # The eye in the head frame: x,y,z or x,y,z,roll,pitch,yaw
      right_eye: '0.0,-0.0315,0.0'
      # The eye's fx,fy,cx,cy; the camera's view when empty
      left_lens: ''
      # The eye's fx,fy,cx,cy; the camera's view when empty
      right_lens: ''
      # Seconds from the start of a warp to its display
      display_delay: 0.02
      # Seconds without an LDI or a pose before the wearer is warned
      stale_after: 0.4
    goal:
      # Let Graph-to-3D propose sizes and places. It takes seconds to load, and helps only in rooms like those that it was trained on
      network: false
      # What a new object looks like: a catalogue model, or generated
      shapes: 'catalogue'
      # Folder from scene-graph train; the shipped weights when empty
      weights: ''
      # YAML file of the household's rules for tidying
      household: ''
      # Text model or folder that compares labels; none for the class hierarchy alone
      embedder: 'sentence-transformers/sentence-t5-base'
    robot:
      # Radius of a round base, in metres
      radius: 0.25
      # The base's corners, as Nav2 takes them, in place of the radius
      footprint: ''
      # Height of the robot in metres; anything higher is no obstacle
      height: 1.5
      # Metres that the arm reaches out from the base's origin
      reach: 0.85
      # Greatest height that the arm reaches, in metres
      highest: 1.8
    places:
      # The file of places; when empty, places.db in node.data_dir
      store: ''
      # Ranking of places: default, jaccard or simpson; add -labels to ignore edges
      method: 'default'
      # The frame whose pose is published
      base_frame: 'base_link'
      # Publish the stored frame as the parent of the mapper's, on /tf
      publish_tf: false
