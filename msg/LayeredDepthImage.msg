std_msgs/Header header  # the camera frame's stamp, and the frame that `pose` is in
geometry_msgs/Pose pose  # of the camera's optical frame
bool measured  # false if the depth was predicted from colour alone

# The camera, in pixels.
uint32 width
uint32 height
float64 fx
float64 fy
float64 cx
float64 cy

# The first layer is the image. The hidden ones reach `margin` pixels beyond it on every side, and
# are sent at half that size, rounded up.
uint32 margin
LdiLayer[] layers

int32[] object_ids
string[] object_labels
